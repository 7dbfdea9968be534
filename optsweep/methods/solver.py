"""What a whole-run solver is: any optimizer that wants to own the loop."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator

from optsweep.arrays import Array
from optsweep.engine.objective import Objective
from optsweep.methods.base import Algorithm


class Solver(Algorithm):
    """A method that makes one whole run at a time. Its parameters are plain numbers.

    It does no bookkeeping either: the objective counts and records, and ends the run by raising
    through the solver once the budget is spent or the gap reached. The run ends at the best point
    evaluated, and each evaluation is one of its steps.
    """

    uses_N: ClassVar[bool] = False
    uses_gradient: ClassVar[bool] = False
    whole_run: ClassVar[bool] = True
    ends_at_best: ClassVar[bool] = True
    #: The distributions that do the work. Upgrading one invalidates the solver's cells.
    libraries: ClassVar[tuple[str, ...]] = ()

    def solve(self, f: Objective, x0: Array, rng: Generator) -> None:
        """Minimize `f` from `x0`, drawing every random number from `rng`."""
        raise NotImplementedError


def nan_as_worst(values: Array) -> Array:
    """Replace what is not finite by a huge value. Libraries stall on NaN, or rank it anywhere."""
    return np.where(np.isfinite(values), values, 1e300)[()]
