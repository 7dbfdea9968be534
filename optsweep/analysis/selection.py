"""The cells that a query is about, and access to their runs."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.analysis import captions
from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.cutting import cut
from optsweep.analysis.labels import describe, shown
from optsweep.catalogue import Source
from optsweep.codec import PARTS, Part, StoredRuns
from optsweep.core.cell import Cell
from optsweep.core.criterion import default_gap
from optsweep.core.errors import SpecError, unknown
from optsweep.runs import WITHOUT_HISTORY, Runs, has_history
from optsweep.service_errors import NotFound
from optsweep.spec.model import Success
from optsweep.statistics.tally import Tally, lowest_values, tally

#: Given cells' ids, parts and a span of indices, yields each stored batch, in the order of the
#: cells and then of the runs.
Read = Callable[[Sequence[str], tuple[Part, ...], range | None], Iterable[StoredRuns]]
#: What an answer rests on, each with those before it: what runs spent to reach their targets,
#: whether they succeeded where they ended, or the values there.
Basis = Literal["costs", "outcomes", "values"]


class Untold(SpecError):
    """What was stored of some runs does not tell how they stood at a cost."""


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
        within: the cost at which each run is judged, as if it had ended there.
        basis: what must be beyond doubt in runs that are cut short at that cost.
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
    within: float | None = None
    basis: Basis = "values"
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
        from optsweep.planning.criteria import criterion_for_stored

        places = {m.cell.landscape.identity: m for m in self.members}
        criteria = {
            place: criterion_for_stored(m.cell, success, m.criterion) for place, m in places.items()
        }
        if all(criteria[place] == member.criterion for place, member in places.items()):
            return priced
        members = [m.judged_by(criteria[m.cell.landscape.identity]) for m in self.members]
        return replace(priced, members=members, rejudged=True)

    def ended_at(self, within: float | None) -> "Selection":
        """Judge each run at this cost, or else where its budget ends at the price of the view."""
        ended = replace(self, within=within)
        if within is not None and not all(has_history(m.cell) for m in self.members):
            raise SpecError.at(("within",), f"{WITHOUT_HISTORY} them judged at any cost")
        return replace(ended, remarks=[*self.remarks, *ended.cutting_notes])

    def resting_on(self, basis: Basis) -> "Selection":
        return replace(self, basis=basis)

    def last_cost(self, cell: Cell) -> float | None:
        """Return the cost at which a cell's runs are cut short, if they are."""
        if self.within is not None:
            return self.within
        return cell.budget if self._dearer(cell) and has_history(cell) else None

    def _dearer(self, cell: Cell) -> bool:
        return cell.budget is not None and self.weight(cell) > cell.gradient_weight

    def run(self) -> StoredRuns:
        (member,) = self.members
        index = self.index
        if not 0 <= index < member.tally.runs:
            raise NotFound(
                f"cell {member.id} has no run {index}; it has {member.tally.runs:,}, from 0"
            )
        (stored,) = self.read([member.id], PARTS, range(index, index + 1))
        return stored._replace(runs=self._shortened(member, stored.runs))

    def check_axis(self, place: str, axis: str) -> None:
        if axis != "N" and all(member.at(axis) is None for member in self.members):
            axes = dict.fromkeys(name for member in self.members for name in member.axes)
            raise SpecError.at((place,), unknown("axis", axis, axes))

    def batches(
        self, *parts: Part, span: range | None = None
    ) -> Iterator[tuple[CellResult, Iterator[IndexedRuns]]]:
        """Yield each distinct cell that has runs, with its batches. `metrics` always comes."""
        members = {member.id: member for member in self.members}
        if any(self.last_cost(member.cell) for member in self.members):
            parts = (*parts, "hits", "trajectory")
        stored = self.read(list(members), tuple(dict.fromkeys(("metrics", *parts))), span)
        for cell_id, group in itertools.groupby(stored, key=lambda item: item.cell):
            seen = self._as_judged(members[cell_id], group)
            if first := next(seen, None):
                yield members[cell_id], itertools.chain([first], seen)

    def _as_judged(self, member: CellResult, stored: Iterable[StoredRuns]) -> Iterator[IndexedRuns]:
        for batch in stored:
            indices, runs = self._seen(batch.runs)
            if len(indices):
                yield IndexedRuns(indices, self._shortened(member, runs))

    def _shortened(self, member: CellResult, runs: Runs) -> Runs:
        cost = self.last_cost(member.cell)
        if cost is None:
            return runs
        shortened = cut(runs, member, cost, self.weight(member.cell))
        doubts = shortened.outcome_in_doubt
        if self.basis == "values":
            doubts = doubts | shortened.value_in_doubt
        if self.within is None or self.basis == "costs" or not doubts.any():
            return shortened.runs
        raise Untold.at(
            ("within",),
            f"what is stored of {describe(member.axes)} does not tell how every run would have "
            f"ended at a cost of {cost:,.10g}, as its last checkpoint before that is at "
            f"{shortened.last_checkpoint[doubts][0]:,.10g}. Ask for the cost of a checkpoint, "
            "or submit it with this budget or with more `record.points`",
        )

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
        totals = {member.id: member.tally for member in self.members}
        recounted = self.only([m for m in self.members if not self._has_stored_totals(m)])
        totals |= {member.id: Tally() for member in recounted.members}
        parts: tuple[Part, ...] = ("hits",) if runtimes else ()
        for member, batches in recounted.batches(*parts):
            for _, runs in batches:
                totals[member.id] = totals[member.id].plus(
                    tally(runs, member.criterion, member.cell)
                )
        return totals

    def _has_stored_totals(self, member: CellResult) -> bool:
        """Those under a relative criterion count no success, as is right for a cell with none."""
        if self.parity is not None or self.rejudged or self.last_cost(member.cell):
            return False
        return not _reaches_reference(member, member.tally.lowest)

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
        return captions.criteria(self.members) + self.reference_notes

    @property
    def target_notes(self) -> list[str]:
        return captions.targets(self.members) + self.reference_notes

    @property
    def withheld_notes(self) -> list[str]:
        return captions.withheld(self.members)

    @property
    def gap_notes(self) -> list[str]:
        return self.withheld_notes + self.reference_notes

    @cached_property
    def reference_notes(self) -> list[str]:
        """Where gaps are from the best value found, give that and the runs that reached it."""
        referred = {m.id: m for m in self.members if m.criterion.reference is not None}.values()
        if not referred:
            return []
        reached = Counter[str]()
        runs = Counter[str]()
        for member in referred:
            count = member.tally.runs
            if self.parity is not None:
                count = (count + 1 - self.parity) // 2
            runs[member.cell.landscape.family] += count
        near = [m for m in referred if _reaches_reference(m, m.tally.lowest, by_default=True)]
        for member, batches in self.only(near).resting_on("costs").batches():
            for _, some in batches:
                met = _reaches_reference(member, lowest_values(some.metrics), by_default=True)
                reached[member.cell.landscape.family] += int(met.sum())
        return captions.references(list(referred), reached, runs)

    @property
    def cutting_notes(self) -> list[str]:
        if self.within is not None:
            notes = [f"Each run is judged as if it had ended at a cost of {self.within:,.10g}"]
            longer = [m for m in self.members if _spent_more(m, self.within, self.weight(m.cell))]
        else:
            longer = [m for m in self.members if m.tally.gradients and self._dearer(m.cell)]
            if not longer:
                return []
            if not has_history(longer[0].cell):
                return [f"Runs go past their budget at this price: {WITHOUT_HISTORY} them cut"]
            notes = [
                "Runs are cut where their budget ends at this price, and judged by their best "
                "value then or else at their last checkpoint"
            ]
        methods = ", ".join(dict.fromkeys(str(member.axes["method"]) for member in longer))
        if methods:
            notes.append(
                f"Planned for a longer budget: {methods}. A method whose settings follow its "
                "budget may do better if it is run with this one"
            )
        return notes

    @property
    def cost_note(self) -> str:
        return f"Cost: function evaluations + {shown(self.gradient_weight)} × gradients"


def _reaches_reference(member: CellResult, values: Any, by_default: bool = False) -> Any:
    """Whether values lie within the member's gap of the best value found, or the default gap."""
    reference = member.criterion.reference
    if reference is None or values is None:
        return False
    gap = default_gap(reference, member.cell.landscape) if by_default else member.criterion.gap
    return values - reference <= gap


def _spent_more(member: CellResult, cost: float, weight: float) -> bool:
    """Whether its runs were allowed more than this, or spent it on average."""
    total = member.tally
    spent = total.evaluations + weight * total.gradients
    return (member.cell.budget or 0) > cost or spent > cost * total.runs
