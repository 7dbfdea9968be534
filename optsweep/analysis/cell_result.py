"""A cell of a sweep, with what is known of its runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from optsweep.analysis.labels import describe
from optsweep.core.cell import Cell, Value
from optsweep.core.criterion import Criterion, default_gap
from optsweep.spec.planned_cell import NO_STEP, PlannedCell, Step
from optsweep.statistics.tally import Tally, below_minimum, contradicts
from optsweep.statistics.targets import Target, target_of


class CellResult(NamedTuple):
    """A cell in a sweep. Its tally is under the sweep's own criterion.

    Attributes:
        deepest: the cell of the sweep that met the lowest value of this one's function.
        second_minimum: why its distance is no criterion, if the runs have shown that.
    """

    id: str
    cell: Cell
    axes: dict[str, Value]
    criterion: Criterion
    tally: Tally
    runs_total: int
    error: str | None = None
    deepest: "CellResult | None" = None
    setting: dict[str, Value] | None = None
    step: Step = NO_STEP
    second_minimum: str | None = None

    @classmethod
    def of(cls, entry: PlannedCell, tally: Tally, total: int, error: str | None) -> "CellResult":
        cell, axes, criterion, _, setting, step = entry
        return cls(cell.id, cell, axes, criterion, tally, total, error, None, setting, step)

    @property
    def chosen(self) -> dict[str, Value]:
        """Its `setting`, with the formulas worked out."""
        known: dict[str, Any] = {"N": self.cell.N, **self.cell.params}
        return {name: known[name] for name in self.setting or ()}

    @property
    def wrong_minimum(self) -> str | None:
        """The reason to withhold figures that rest on the stated minimum, if there is one."""
        if not (self.deepest and contradicts(self.deepest.tally.lowest, self.criterion, self.cell)):
            return None
        total = self.deepest.tally
        minimum = self.cell.landscape.minimum
        return (
            f"Withheld: the stated optimum, of value {minimum:.10g}, is wrong, since run "
            f"{total.lowest_run} of {describe(self.deepest.axes)} reached {total.lowest:.10g}"
        )

    @property
    def minimum(self) -> float | None:
        """What its gaps are measured from: the function's minimum, or the best value found."""
        return self.criterion.minimum(self.cell.landscape)

    @property
    def judgeable(self) -> bool:
        if self.second_minimum:
            return False
        return self.criterion.value is not None or not self.wrong_minimum

    @property
    def target(self) -> Target | None:
        """What its runtimes are measured to, if they can be."""
        return None if self.wrong_minimum else target_of(self.criterion, self.cell)

    def reaches_reference(self, values: Any, by_default: bool = False) -> Any:
        """Whether values lie within its gap of the best value found, or within the default gap."""
        reference = self.criterion.reference
        if reference is None or values is None:
            return False
        gap = default_gap(reference, self.cell.landscape) if by_default else self.criterion.gap
        return values - reference <= gap

    def judged_by(self, criterion: Criterion) -> "CellResult":
        best = self.deepest.tally.lowest if self.deepest else None
        return self._replace(criterion=criterion.referred_to(best, self.cell.landscape))

    def at(self, axis: str) -> Value | None:
        """Return the value on an axis, set or by default. None if the method has no such axis."""
        if axis in self.axes:
            return self.axes[axis]
        return getattr(self.cell, axis) if axis in ("N", "steps") else self.cell.params.get(axis)


def with_deepest(members: Sequence[CellResult]) -> list[CellResult]:
    """The lowest run on a function is the reference for all its cells, or disproves its minimum."""
    low = [member for member in members if below_minimum(member.tally, member.cell)]
    # How many runs a failed cell has depends on scheduling, which the reference must not.
    low = [m for m in low if not m.error or m.cell.landscape.minimum is not None]
    low.sort(key=lambda member: (member.tally.lowest, member.id), reverse=True)
    deepest = {member.cell.landscape.family: member for member in low}
    if not deepest:
        return list(members)
    marked = (m._replace(deepest=deepest.get(m.cell.landscape.family)) for m in members)
    return [member.judged_by(member.criterion) for member in marked]
