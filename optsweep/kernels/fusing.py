"""`fused`: plain arithmetic over a batch, in one compiled pass."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from optsweep.core.arrays import Array, run_kernel, writable


class Picked(NamedTuple):
    """Each run's points at its own positions, for a fused function to read where they lie."""

    points: Array
    positions: ArrayLike


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function of numbers, to be applied to each entry of arrays that broadcast.

    >>> @fused
    ... def drift(x, target, rate):
    ...     return x + rate * np.clip(target - x, -1, 1)

    It may use arithmetic, comparisons, `&`, `|`, `~`, and NumPy's `where`, `sqrt`, `exp`, `minimum`
    and other elementwise functions, and may return several results. Each has the shape that all the
    arguments broadcast to, and a truth is 1 or 0. With `out`, a tuple of arrays of that shape, it
    writes the results there. Any other number that it uses is fixed at its first call.
    """
    kernels: dict[tuple[tuple[bool, ...], int], Callable[..., Any]] = {}

    @wraps(function)
    def call(*arrays: Any, out: tuple[Any, ...] = (), **named: Any) -> Any:
        if named:
            arrays = inspect.signature(function).bind(*arrays, **named).args
        picked, pools = (False,) * len(arrays), []
        if Picked in map(type, arrays):
            picked = tuple(type(array) is Picked for array in arrays)
            pools = [array.points for array in arrays if type(array) is Picked]
            arrays = tuple(array.positions if type(array) is Picked else array for array in arrays)
        if (kernel := kernels.get(form := (picked, len(out)))) is None:
            from optsweep.formula.trace import trace
            from optsweep.kernels.compiling import load_generated

            kernel = kernels[form] = load_generated(trace(function, *form)).evaluate
        return run_kernel(kernel, function.__name__, (*arrays, *map(writable, out)), *pools)

    return call
