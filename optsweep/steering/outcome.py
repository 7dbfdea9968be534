"""What a search is given, and what it gives."""

from collections.abc import Generator
from typing import NamedTuple, Self

import numpy as np

from optsweep.core.arrays import Array, Mask
from optsweep.core.cell import Cell
from optsweep.core.criterion import Criterion
from optsweep.core.errors import SpecError
from optsweep.runs import Runs
from optsweep.spec.entry import PlannedCell
from optsweep.spec.placing import Request
from optsweep.statistics.quantiles import worst_if_nan
from optsweep.statistics.tally import spent, succeeded, target_of

Cells = list[PlannedCell]
Placed = list[PlannedCell | SpecError]
#: A search's next step. It may ask for cells, and returns its entries and its trials.
Move = Generator[list[Request], Placed, tuple[Cells, Cells]]


class Outcome(NamedTuple):
    """An entry for each run. `cost` is until it `reached` the ERT's target, or else ended.

    `value` is the final gap, if the minimum is known.
    """

    success: Mask
    value: Array
    reached: Mask
    cost: Array

    @classmethod
    def of(cls, runs: Runs, criterion: Criterion, cell: Cell, weight: float) -> Self:
        reached, evaluations, gradients = spent(runs, target_of(criterion, cell))
        success = succeeded(runs.metrics, criterion, cell.landscape)
        values, landscape = worst_if_nan(runs.metrics["final_value"]), cell.landscape
        if landscape.minimum is not None:
            values = np.maximum(values - landscape.minimum, 1e-12 * landscape.unit)
        return cls(success, values, reached, evaluations + float(weight) * gradients)

    def first(self, runs: int) -> "Outcome":
        """If they are lacking, as its code raised, they count as the worst."""
        if len(self.value) < runs:
            return Outcome(*(np.full(runs, worst) for worst in (False, np.inf, False, np.inf)))
        return self if len(self.value) == runs else Outcome._make(array[:runs] for array in self)


NOTHING = Outcome(np.empty(0, bool), np.empty(0), np.empty(0, bool), np.empty(0))
