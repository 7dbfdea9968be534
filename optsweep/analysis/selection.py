"""The cells that a query is about, and access to their runs."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.analysis.labels import describe, shown, tuning_note
from optsweep.analysis.queries import Judging
from optsweep.codec import Part
from optsweep.core.cell import Cell, Value
from optsweep.core.criterion import Criterion, criteria_in_words, in_words
from optsweep.core.errors import SpecError, unknown
from optsweep.runs import Runs
from optsweep.spec.model import Spec
from optsweep.statistics.tally import Tally, Target, contradicts, tally, target_of

#: Given cells' ids, parts and a span of indices, yields (id, runs, ...) for each stored batch, in
#: the order of the cells and then of the runs.
Read = Callable[[Sequence[str], tuple[Part, ...], range | None], Iterable[tuple[Any, ...]]]


class CellResult(NamedTuple):
    """A cell in a sweep. Its tally is under the sweep's own criterion.

    Attributes:
        deepest: the cell of the sweep that met the lowest value of this one's function.
    """

    id: str
    cell: Cell
    axes: dict[str, Value]
    criterion: Criterion
    tally: Tally
    runs_total: int
    error: str | None = None
    deepest: "CellResult | None" = None

    @property
    def wrong_minimum(self) -> str | None:
        """The reason to withhold figures that rest on the stated minimum, if there is one."""
        if not (self.deepest and contradicts(self.deepest.tally.lowest, self.criterion, self.cell)):
            return None
        total, minimum = self.deepest.tally, self.cell.landscape.minimum
        return (
            f"Withheld: the stated minimum of {minimum:.10g} is wrong, since run "
            f"{total.lowest_run} of {describe(self.deepest.axes)} reached {total.lowest:.10g}"
        )

    @property
    def judgeable(self) -> bool:
        return self.criterion.value is not None or not self.wrong_minimum

    @property
    def target(self) -> Target | None:
        """What its runtimes are measured to, if they can be."""
        return None if self.wrong_minimum else target_of(self.criterion, self.cell)

    def at(self, axis: str) -> Value | None:
        """Return the value on an axis, set or by default. None if the method has no such axis."""
        if axis in self.axes:
            return self.axes[axis]
        return self.cell.steps if axis == "steps" else self.cell.params.get(axis)


def with_deepest(members: Sequence[CellResult]) -> list[CellResult]:
    """One run below a stated minimum disproves it for every cell of that function."""

    def function(member: CellResult) -> str:
        if (key := id(landscape := member.cell.landscape)) not in known:
            known[key] = landscape.model_dump_json(exclude=_SAME_MINIMUM)
        return known[key]

    known: dict[int, str] = {}
    stated = [
        m for m in members if m.cell.landscape.slack is not None and m.tally.lowest is not None
    ]
    deepest = {function(m): m for m in sorted(stated, key=lambda m: m.tally.lowest or 0)[::-1]}
    return [m._replace(deepest=deepest.get(function(m))) if deepest else m for m in members]


_SAME_MINIMUM = {"shift", "rotate", "noise", "finite_differences"}


class IndexedRuns(NamedTuple):
    indices: NDArray[np.int64]
    runs: Runs


@dataclass(frozen=True)
class Selection:
    """Some cells of a sweep, with a way to judge and price their runs.

    Attributes:
        remarks: what every caption must say.
        rejudged: whether the members' criteria are not the sweep's own.
        tuned: the axes along which each member was the best.
        parity: 0 or 1 to see only the even or the odd runs.
    """

    spec: Spec
    members: Sequence[CellResult]
    read: Read
    remarks: Sequence[str] = ()
    rejudged: bool = False
    gradient_weight: float | Literal["m"] = 1.0
    tuned: Sequence[str] = ()
    parity: int | None = None

    def weight(self, cell: Cell) -> float:
        return cell.landscape.m if self.gradient_weight == "m" else self.gradient_weight

    def only(self, members: Sequence[CellResult]) -> "Selection":
        return replace(self, members=members)

    def sound(self) -> "Selection":
        """Leave out cells whose code raised: the runs that did finish are no fair sample."""
        return self.only([member for member in self.members if not member.error])

    def judged(self, judging: Judging) -> "Selection":
        """Apply a query's criterion, or refuse one that a selected function cannot support."""
        priced = replace(self, gradient_weight=judging.gradient_weight)
        if (success := judging.success()) is None:
            return priced
        from optsweep.spec.criteria import criterion_for_stored

        places = {(m.axes["function"], m.axes["m"]): m for m in self.members}
        criteria = {
            place: criterion_for_stored(m.cell, success, m.criterion) for place, m in places.items()
        }
        if all(criteria[place] == member.criterion for place, member in places.items()):
            return priced
        members = [
            m._replace(criterion=criteria[m.axes["function"], m.axes["m"]]) for m in self.members
        ]
        return replace(priced, members=members, rejudged=True)

    def where(self, filters: Sequence[str]) -> "Selection":
        """Keep the cells that match. A method that ignores an axis matches all its values."""
        wanted = defaultdict(list)
        for condition in filters:
            axis, equals, text = condition.partition("=")
            if not equals:
                raise SpecError.at(("where",), f"expected axis=value, not {condition[:60]!r}")
            wanted[axis.strip()].append(text.strip())
        members = self.members
        for axis, texts in wanted.items():
            if axis != "cell":
                self.check_axis("where", axis)
            kept = _matching(self.members, axis, texts)
            members = [member for member in members if id(member) in kept]
        if not members:
            raise SpecError.at(("where",), "no cell matches all the filters at once")
        return self.only(members)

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
        for cell_id, group in itertools.groupby(stored, key=lambda item: item[0]):
            seen = (batch for item in group if len((batch := self._seen(item[1])).indices))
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
        tuning = [tuning_note(self.tuned)] if self.tuned else []
        return {
            "notes": [*notes, *tuning, *self.remarks],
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
        return criteria + self.only([m for m in self.members if not m.judgeable]).withheld_notes

    @property
    def target_notes(self) -> list[str]:
        def text(member: CellResult) -> str:
            if (target := target_of(member.criterion, member.cell)) or member.cell.goal is None:
                return str(target or "none, as no minimum is known")
            return f"none, as runtimes were recorded only to the value {member.cell.goal:.10g}"

        places = {(m.axes["function"], m.axes["m"]): m for m in self.members}.values()
        return in_words("Target", ((m.axes, text(m)) for m in places)) + self.withheld_notes

    @property
    def withheld_notes(self) -> list[str]:
        suspects = {id(member.deepest): member for member in self.members if member.deepest}
        return [reason for member in suspects.values() if (reason := member.wrong_minimum)]

    @property
    def cost_note(self) -> str:
        return f"Cost: function evaluations + {shown(self.gradient_weight)} × gradients"


def _matching(members: Iterable[CellResult], axis: str, texts: Sequence[str]) -> set[int]:
    """Return the identities of the members that have one of these values, or no such axis."""
    groups: dict[str, list[int]] = defaultdict(list)
    values: dict[str, Value | None] = {}
    for member in members:
        value = member.id if axis == "cell" else member.at(axis)
        values[key := repr(value)] = value
        groups[key].append(id(member))
    kept = set(groups.get("None", ()))
    for text in texts:
        # The exact value wins. Failing that, what a grid shows for it will do.
        keys = [key for key, value in values.items() if _equal(value, text)] or [
            key for key, value in values.items() if _loose(shown(value)) == _loose(text)
        ]
        if not keys:
            valid = [shown(value) for value in values.values() if value is not None]
            raise SpecError.at(("where",), unknown(axis, text, valid[:30]))
        kept.update(*(groups[key] for key in keys))
    return kept


def _equal(value: Value | None, text: str) -> bool:
    try:
        return value == float(text) if type(value) in (int, float) else str(value) == text
    except ValueError:
        return False


def _loose(text: str) -> str:
    return text.lower().replace("-", "_")
