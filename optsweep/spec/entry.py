"""A cell's place in a sweep."""

from typing import Any, NamedTuple

from optsweep.core.cell import Cell, Value
from optsweep.core.criterion import Criterion
from optsweep.engine.cost import Cost


class Step(NamedTuple):
    """A cell's part in a search, which tunes a method or looks for a threshold.

    Attributes:
        search: which of the sweep's searches. They know nothing of each other.
        origin: the places of its method and its function in the resolved spec.
        runs: how many the search has asked for, or None for the spec's.
        ahead: the runs that the search may yet ask for on this problem. 0 once it has ended.
        round, point: of a trial, from 1, and its setting in the unit cube. The defaults have none.
        space: of a cell that is tuned, the fields of each `optsweep.spec.space.Dimension`.
    """

    search: int
    origin: tuple[int, int]
    runs: int | None = 0
    ahead: int = 0
    round: int = 0
    point: list[float] | None = None
    space: list[Any] | None = None


class PlannedCell(NamedTuple):
    """A cell in one sweep.

    Attributes:
        axes: the labels `method` and `function`, `m`, and of `N`, `steps`, `budget` and the
            function's and the method's settings those that apply and that the spec set. Defaults
            are left out, since they follow from the rest.
        setting: what was chosen for this problem alone, and so is no axis either.
    """

    cell: Cell
    axes: dict[str, Value]
    criterion: Criterion
    cost: Cost
    setting: dict[str, Value] | None = None
    step: Step | None = None

    @property
    def search(self) -> int:
        return self.step.search if self.step else -1

    @property
    def runs(self) -> int | None:
        return self.step.runs if self.step else None

    @property
    def ahead(self) -> int:
        return self.step.ahead if self.step else 0

    def stepped(self, **changes: Any) -> "PlannedCell":
        assert self.step
        return self._replace(step=self.step._replace(**changes))
