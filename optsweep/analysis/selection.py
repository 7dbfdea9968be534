"""The cells that a query is about, and access to their runs."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.labels import shown
from optsweep.catalogue import Source
from optsweep.codec import PARTS, Part, StoredRuns
from optsweep.core.cell import Cell
from optsweep.core.criterion import criteria_in_words, in_words
from optsweep.core.errors import SpecError, unknown
from optsweep.runs import Runs
from optsweep.service_errors import NotFound
from optsweep.spec.model import Success
from optsweep.statistics.tally import Tally, tally, target_of

#: Given cells' ids, parts and a span of indices, yields each stored batch, in the order of the
#: cells and then of the runs.
Read = Callable[[Sequence[str], tuple[Part, ...], range | None], Iterable[StoredRuns]]


class IndexedRuns(NamedTuple):
    indices: NDArray[np.int64]
    runs: Runs


@dataclass(frozen=True)
class Selection:
    """Some cells of a sweep, with a way to judge and price their runs.

    Attributes:
        spec: the sweep's, as JSON.
        sources_for: gives the files of a cell's plug-ins.
        summary: the sweep's status and counts, by name.
        remarks: what every caption must say, such as how the cells were chosen.
        rejudged: whether the members' criteria are not the sweep's own.
        tuned: the axes along which each member was the best.
        parity: 0 or 1 to see only the even or the odd runs.
        index: the run that is asked about, if it is one run of one cell.
        linked: the groups of axes that move together.
    """

    spec: str
    members: Sequence[CellResult]
    read: Read
    sources_for: Callable[[Cell], Sequence[Source]]
    summary: Mapping[str, Any] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    rejudged: bool = False
    gradient_weight: float | Literal["m"] = 1.0
    tuned: Sequence[str] = ()
    parity: int | None = None
    index: int = 0
    linked: Sequence[Sequence[str]] = ()

    def weight(self, cell: Cell) -> float:
        return cell.landscape.m if self.gradient_weight == "m" else self.gradient_weight

    def with_linked(self, axes: Sequence[str]) -> list[str]:
        """Add the axes that move with these."""
        others = [name for group in self.linked if {*group} & {*axes} for name in group]
        present = {name for member in self.members for name in member.axes} if others else ()
        return list(dict.fromkeys([*axes, *filter(present.__contains__, others)]))

    def only(self, members: Sequence[CellResult]) -> "Selection":
        return replace(self, members=members)

    def sound(self) -> "Selection":
        """Leave out cells whose code raised: the runs that did finish are no fair sample."""
        return self.only([member for member in self.members if not member.error])

    def judged(self, success: Success | None, weight: float | Literal["m"] | None) -> "Selection":
        """Apply a query's criterion, or refuse one that a selected function cannot support."""
        priced = replace(self, gradient_weight=weight or self.gradient_weight)
        if success is None:
            return priced
        from optsweep.spec.criteria import criterion_for_stored

        places = {m.cell.landscape.identity: m for m in self.members}
        criteria = {
            place: criterion_for_stored(m.cell, success, m.criterion) for place, m in places.items()
        }
        if all(criteria[place] == member.criterion for place, member in places.items()):
            return priced
        members = [m._replace(criterion=criteria[m.cell.landscape.identity]) for m in self.members]
        return replace(priced, members=members, rejudged=True)

    def run(self) -> StoredRuns:
        (member,), index = self.members, self.index
        if not 0 <= index < member.tally.runs:
            raise NotFound(
                f"cell {member.id} has no run {index}; it has {member.tally.runs:,}, from 0"
            )
        (stored,) = self.read([member.id], PARTS, range(index, index + 1))
        return stored

    def check_axis(self, place: str, axis: str) -> None:
        if axis != "N" and all(member.at(axis) is None for member in self.members):
            axes = dict.fromkeys(name for member in self.members for name in member.axes)
            raise SpecError.at((place,), unknown("axis", axis, axes))

    def batches(
        self, *parts: Part, span: range | None = None
    ) -> Iterator[tuple[CellResult, Iterator[IndexedRuns]]]:
        """Yield each distinct cell that has runs, with its batches. `metrics` always comes."""
        members = {member.id: member for member in self.members}
        stored = self.read(list(members), ("metrics", *parts), span)
        for cell_id, group in itertools.groupby(stored, key=lambda item: item.cell):
            seen = (batch for item in group if len((batch := self._seen(item.runs)).indices))
            if first := next(seen, None):
                yield members[cell_id], itertools.chain([first], seen)

    def _seen(self, runs: Runs) -> IndexedRuns:
        indices = np.arange(runs.first, runs.first + len(runs))
        if self.parity is None:
            return IndexedRuns(indices, runs)
        rows = slice((self.parity - runs.first) % 2, None, 2)
        return IndexedRuns(indices[rows], runs.part(rows, runs.first))

    def tallies(self, runtimes: bool = True) -> dict[str, Tally]:
        """Return each cell's totals: the stored ones, if the criterion is the sweep's own.

        Leave out `runtimes`, the fields of the ERT, to save reading the runs' hits.
        """
        if self.parity is None and not self.rejudged:
            return {member.id: member.tally for member in self.members}
        totals = {member.id: Tally() for member in self.members}
        for member, batches in self.batches("hits") if runtimes else self.batches():
            for _, runs in batches:
                totals[member.id] = totals[member.id].plus(
                    tally(runs, member.criterion, member.cell)
                )
        return totals

    def caption(self, *notes: str) -> dict[str, Any]:
        """Return the fields that every view shares."""
        criteria = [member.criterion for member in self.members]
        return {
            "notes": [*notes, *self.remarks],
            "criterion": criteria[0].limits
            if len({criterion.text for criterion in criteria}) == 1
            else {},
            "judge": criteria[0].judge,
            "gradient_weight": self.gradient_weight,
            "tuned": list(self.tuned),
        }

    @property
    def criterion_notes(self) -> list[str]:
        criteria = criteria_in_words((member.axes, member.criterion) for member in self.members)
        stops = {m.cell.stop_gap for m in self.members if m.cell.landscape.noisy} - {None}
        criteria += [
            f"A noisy run ends at its first point with a true gap ≤ {gap:g}, which the method "
            "itself might not have returned"
            for gap in stops
        ]
        return criteria + self.only([m for m in self.members if not m.judgeable]).withheld_notes

    @property
    def target_notes(self) -> list[str]:
        def text(member: CellResult) -> str:
            if (target := target_of(member.criterion, member.cell)) or member.cell.goal is None:
                return str(target or "none, as no minimum is known")
            return f"none, as runtimes were recorded only to the value {member.cell.goal:.10g}"

        places = {(m.axes["function"], m.cell.landscape.identity): m for m in self.members}.values()
        return in_words("Target", ((m.axes, text(m)) for m in places)) + self.withheld_notes

    @property
    def withheld_notes(self) -> list[str]:
        suspects = {id(member.deepest): member for member in self.members if member.deepest}
        return [reason for member in suspects.values() if (reason := member.wrong_minimum)]

    @property
    def cost_note(self) -> str:
        return f"Cost: function evaluations + {shown(self.gradient_weight)} × gradients"
