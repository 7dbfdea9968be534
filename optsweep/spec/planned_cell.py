"""A cell's place in a sweep."""

from typing import Any, NamedTuple

from optsweep.core.cell import Cell, Value
from optsweep.core.criterion import Criterion
from optsweep.engine.cost import Cost
from optsweep.spec.dimension import Dimension


class Step(NamedTuple):
    """A cell's part in a search, which tunes a method or looks for a threshold.

    Attributes:
        search: which of the sweep's searches. They know nothing of each other.
        origin: the places of its method and its function in the resolved spec.
        runs: how many the search has asked for, or None for the spec's.
        ahead: the runs that the search may yet ask for on this problem. 0 once it has ended.
        round, point: of a trial, from 1, and its setting in the unit cube. The defaults have none.
        space: of a cell that is tuned, the fields of each `Dimension`.
        lost: whether its code raised, and the search went on without its runs.
    """

    search: int
    origin: tuple[int, int]
    runs: int | None = 0
    ahead: int = 0
    round: int = 0
    point: list[float] | None = None
    space: list[Any] | None = None
    lost: bool = False


#: That of a cell which is part of no search.
NO_STEP = Step(-1, (0, 0), runs=None)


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
    step: Step = NO_STEP

    @property
    def search(self) -> int:
        return self.step.search

    @property
    def runs(self) -> int | None:
        return self.step.runs

    @property
    def ahead(self) -> int:
        return self.step.ahead

    @property
    def round(self) -> int:
        return self.step.round

    @property
    def lost(self) -> bool:
        return self.step.lost

    @property
    def method_place(self) -> int:
        return self.step.origin[0]

    @property
    def space(self) -> list[Dimension]:
        """What is tuned of it."""
        return [Dimension(*fields) for fields in self.step.space or ()]

    def value_of(self, name: str) -> Value | None:
        """Return its N, or one of its parameters."""
        return self.cell.N if name == "N" else self.cell.params[name]

    def stepped(self, **changes: Any) -> "PlannedCell":
        return self._replace(step=self.step._replace(**changes))


Entries = list[PlannedCell]


class SearchCells(NamedTuple):
    """The cells of one search: those that are its answer so far, and those that it only tried."""

    entries: list[PlannedCell]
    trials: list[PlannedCell]

    @property
    def everything(self) -> list[PlannedCell]:
        return self.entries + self.trials

    @property
    def ahead(self) -> int:
        return sum(entry.ahead for entry in self.entries)
