"""The cells that a query is about, and access to their runs."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.analysis.labels import shown, tuning_note
from optsweep.analysis.queries import Criterion
from optsweep.cell import Cell, Value
from optsweep.codec import Part
from optsweep.errors import SpecError, unknown
from optsweep.runs import TARGETS, Runs
from optsweep.spec.model import Spec, Success
from optsweep.statistics.tally import Tally, tally_of, target_index

#: Given cells' ids, parts and a span of indices, yields (id, runs, ...) for each stored batch, in
#: the order of the cells and then of the runs.
Read = Callable[[Sequence[str], tuple[Part, ...], range | None], Iterable[tuple[Any, ...]]]


class Member(NamedTuple):
    """A cell in a sweep. Its tally is under the sweep's own criterion."""

    id: str
    cell: Cell
    axes: dict[str, Value]
    tally: Tally
    runs_total: int
    error: str | None = None

    def at(self, axis: str) -> Value | None:
        """Return the value on an axis, set or by default. None if the method has no such axis."""
        if axis in self.axes:
            return self.axes[axis]
        return self.cell.steps if axis == "steps" else self.cell.params.get(axis)


class Batch(NamedTuple):
    indices: NDArray[np.int64]
    runs: Runs


@dataclass(frozen=True)
class Selection:
    """Some cells of a sweep, with a way to judge and price their runs.

    Attributes:
        tuned: the axes along which each member was the best.
        parity: 0 or 1 to see only the even or the odd runs.
    """

    spec: Spec
    members: Sequence[Member]
    read: Read
    success: Success
    gradient_weight: float | Literal["m"] = 1.0
    tuned: Sequence[str] = ()
    parity: int | None = None

    @property
    def target(self) -> float:
        """The gap that the ERT is for."""
        return float(TARGETS[target_index(self.success)])

    def weight(self, cell: Cell) -> float:
        return cell.landscape.m if self.gradient_weight == "m" else self.gradient_weight

    def only(self, members: Sequence[Member]) -> "Selection":
        return replace(self, members=members)

    def sound(self) -> "Selection":
        """Leave out cells whose code raised: the runs that did finish are no fair sample."""
        return self.only([member for member in self.members if not member.error])

    def judged(self, criterion: Criterion) -> "Selection":
        """Apply a query's criterion, or refuse one that a selected function cannot support."""
        success = criterion.success(self.spec.success)
        if success != self.spec.success:
            from optsweep.spec.plan import check_criterion

            for member in {member.axes["function"]: member for member in self.members}.values():
                check_criterion(success, member.cell.landscape)
        return replace(self, success=success, gradient_weight=criterion.gradient_weight)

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
    ) -> Iterator[tuple[Member, Iterator[Batch]]]:
        """Yield each distinct cell that has runs, with its batches. `metrics` always comes."""
        members = {member.id: member for member in self.members}
        stored = self.read(list(members), ("metrics", *parts), span)
        for cell_id, group in itertools.groupby(stored, key=lambda item: item[0]):
            seen = (batch for item in group if len((batch := self._seen(item[1])).indices))
            if first := next(seen, None):
                yield members[cell_id], itertools.chain([first], seen)

    def _seen(self, runs: Runs) -> Batch:
        indices = np.arange(runs.first, runs.first + len(runs))
        if self.parity is None:
            return Batch(indices, runs)
        rows = slice((self.parity - runs.first) % 2, None, 2)
        return Batch(indices[rows], runs.part(rows, runs.first))

    def tallies(self, runtimes: bool = True) -> dict[str, Tally]:
        """Return each cell's totals: the stored ones, if the criterion is the sweep's own.

        Leave out `runtimes`, the fields of the ERT, to save reading the runs' hits.
        """
        if self.parity is None and self.success == self.spec.success:
            return {member.id: member.tally for member in self.members}
        totals = {member.id: Tally() for member in self.members}
        target = target_index(self.success)
        for member, batches in self.batches("hits") if runtimes else self.batches():
            for _, runs in batches:
                hits = runs.hits[:, target] if runtimes else np.zeros((len(runs), 2), np.uint32)
                part = tally_of(runs.metrics, hits, self.success, member.cell.landscape)
                totals[member.id] = totals[member.id].plus(part)
        return totals

    def caption(self, *notes: str) -> dict[str, Any]:
        """Return the fields that every view shares."""
        return {
            "notes": [*notes, *([tuning_note(self.tuned)] if self.tuned else [])],
            "criterion": self.success.model_dump(exclude_none=True),
            "gradient_weight": self.gradient_weight,
            "tuned": list(self.tuned),
        }

    @property
    def criterion_note(self) -> str:
        ((kind, limit),) = self.success.model_dump(exclude_none=True).items()
        return f"Success: final {kind} ≤ {limit:g}"

    @property
    def cost_note(self) -> str:
        return f"Cost: function evaluations + {shown(self.gradient_weight)} × gradients"


def _matching(members: Iterable[Member], axis: str, texts: Sequence[str]) -> set[int]:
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
