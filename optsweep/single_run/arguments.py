"""Turn the arguments that SciPy's users know into the settings of a spec."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optsweep.core.cell import Bounds
from optsweep.core.errors import SpecError, blame
from optsweep.core.values import plain, read_bounds
from optsweep.protocol import python_function
from optsweep.protocol.function import Function


def point_of(x0: ArrayLike, settings: dict[str, Any]) -> Any:
    if "start" in settings:
        raise SpecError.at(("x0",), "give either this or start")
    point = np.atleast_1d(x0).tolist()
    settings.setdefault("m", len(point))
    return point if np.ndim(x0) else point[0]


def bounds_of(bounds: Any, settings: dict[str, Any]) -> Bounds:
    """If there is a pair for each coordinate, that sets `m`."""
    if hasattr(bounds, "lb"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
        if len(bounds) == 1 and "m" in settings:  # SciPy makes an array of one number too.
            bounds = bounds[0]
    with blame("bounds"):
        box = read_bounds(plain(bounds))
        if isinstance(box, list) and settings.setdefault("m", len(box)) != len(box):
            raise ValueError(f"this has {len(box)} pairs, but m is {settings['m']}")
    return box


def function_of(
    value: Callable[..., Any], jac: Any, args: Any, vectorized: bool, settings: dict[str, Any]
) -> Function:
    """Declare a callable. This takes its bounds and its optimum out of the settings."""
    with blame("bounds"):
        declare = python_function.function(
            name="callable",
            bounds=settings.pop("bounds", None),
            gradient=(lambda x: jac(x, *args)) if callable(jac) else bool(jac),
            vectorized=vectorized,
            minimum=settings.pop("minimum", None),
            minimizer=settings.pop("minimizer", None),
        )
    return declare(lambda x: value(x, *args))
