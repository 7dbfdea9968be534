"""Judge the runs that a sweep's searches have asked for."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from optsweep.planning.plan import Plan
from optsweep.runs import Runs
from optsweep.spec.planned_cell import PlannedCell
from optsweep.statistics.tally import Tally
from optsweep.steering.outcome import Outcome

#: Yields each of these cells with its span of runs.
Read = Callable[[Mapping[str, range]], Iterable[tuple[str, Runs]]]


class _Basis(NamedTuple):
    """All that a cell's outcome depends on."""

    runs: int
    best: float | None


class Judge:
    """Keeps outcomes from round to round, and reads a cell again only if its own would change."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._bases: dict[str, _Basis] = {}
        self._outcomes: dict[str, Outcome] = {}

    def outcomes(self, plan: Plan, totals: Mapping[str, Tally]) -> dict[str, Outcome]:
        """Call this between rounds, with the `totals` of the cells that have all their runs.

        The best value found is then that of completed rounds, whatever else is stored.
        """
        complete = [entry for entry in plan.everything if entry.cell.id in totals]
        best = _best_values(complete, totals)
        open_ = {entry.search for entry in plan.entries if entry.ahead}
        needed = {e.cell.id: e for e in complete if e.runs and (e.lost or e.search in open_)}
        bases = {
            id: _Basis(totals[id].runs, best.get(entry.cell.landscape.family))
            for id, entry in needed.items()
        }
        stale = {id: range(own.runs) for id, own in bases.items() if own != self._bases.get(id)}
        weight = plan.spec.gradient_weight or 1
        for id, runs in self._read(stale):
            cell = needed[id].cell
            criterion = needed[id].criterion.referred_to(bases[id].best, cell.landscape)
            price = cell.landscape.m if weight == "m" else weight
            self._outcomes[id] = Outcome.of(runs, criterion, cell, price)
            self._bases[id] = bases[id]
        return {id: self._outcomes[id] for id in needed}


def _best_values(entries: list[PlannedCell], totals: Mapping[str, Tally]) -> dict[str, float]:
    """Return the lowest value met on each family of landscapes that is judged by it."""
    best: dict[str, float] = {}
    for entry in entries:
        lowest = totals[entry.cell.id].lowest
        if entry.criterion.relative and lowest is not None:
            family = entry.cell.landscape.family
            best[family] = min(best.get(family, math.inf), lowest)
    return best
