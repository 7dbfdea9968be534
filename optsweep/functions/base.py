"""What a function is: what is known of it, and how to evaluate it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep import limits
from optsweep.arrays import Array, Mask
from optsweep.cell import Landscape, Vector
from optsweep.engine.noise import Noise
from optsweep.provenance import source_digest


class Query(NamedTuple):
    """A request for a function at `x − shift`, and for its gradient if `gradient` is set.

    Attributes:
        x: (runs, points, m).
        shift: (runs, 1, m). It is left to the function, which can subtract it on the way.
        runs: (runs,), the index of each run in its cell.
        wanted: (runs, points or 1, 1). The rest of the answer is not used, and may be anything.
        noise: for a stochastic function. It is None when the engine monitors a run, which calls
            for the exact value.
    """

    x: Array
    shift: Array
    gradient: bool
    runs: NDArray[np.uint64]
    wanted: Mask
    noise: Noise | None


#: Returns the values, (runs, points, 1), and the gradients, (runs, points, m), if asked for.
#: The runs are their fastest axis, as they are in the query.
Evaluator = Callable[[Query], tuple[Array, Array | None]]


@dataclass(frozen=True, kw_only=True)
class Function:
    """A function to minimize, in every dimension that it has.

    Attributes:
        minimum: a number, a formula over `m`, or None if unknown.
        minimizer: one number for every coordinate, a list, or None if unknown or not unique.
        params: the default of each parameter. A list marks one with a value for each coordinate.
        shift: where runs find the optimum unless the spec says otherwise.
        curvature: a bound on the second derivative in the box, under any random shift, which
            keeps default step sizes stable. 0 if unknown.
        dimensions: the smallest and the largest m.
        overhead: a guess at the seconds that a point takes beyond what a compiled formula would.
    """

    name: str
    summary: str = ""
    bounds: tuple[float, float]
    minimum: float | str | None = None
    minimizer: Vector | None = None
    params: dict[str, Vector] = field(default_factory=dict)
    shift: Literal["random", "none"] = "none"
    dimensions: tuple[int, int] = (1, limits.DIMENSION)
    curvature: float = 0.0
    has_gradient: bool = True
    overhead: float = 0.0

    @cached_property
    def version(self) -> str:
        """Changes whenever the code that evaluates the function does."""
        return source_digest(inspect.getfile(type(self)))

    def check(self, landscape: Landscape) -> None:
        """Raise a `ValueError` that gives the reason, if the landscape makes no sense."""

    def evaluator(self, landscape: Landscape, seed: int) -> Evaluator:
        """Prepare to evaluate the function."""
        raise NotImplementedError

    def minimizers(self, landscape: Landscape, seed: int, runs: NDArray[np.uint64]) -> Array:
        """Return each run's minimizer before any shift, broadcastable to (runs, 1, m)."""
        return np.asarray(np.nan if landscape.minimizer is None else landscape.minimizer)
