"""A round of the search for one threshold. Every cell that it tries is one of the sweep's own."""

from collections.abc import Mapping

import numpy as np

from optsweep.spec.entry import PlannedCell, Search
from optsweep.spec.model import Spec
from optsweep.spec.placing import Request
from optsweep.spec.searches import THRESHOLD_CELLS, THRESHOLD_SPEND
from optsweep.statistics.crossing import Rates
from optsweep.steering.outcome import Move, Outcome
from optsweep.steering.probing import candidates, wanted


def step(spec: Spec, search: Search, outcomes: Mapping[str, Outcome]) -> Move:
    """Ask for more runs, or for none once the crossing is found or a cell has raised."""
    rule, most = spec.threshold, spec.most_runs
    assert rule
    if any(entry.lost for entry in search.entries):
        return search._replace(entries=[entry.stepped(ahead=0) for entry in search.entries])
    cells: dict[float, PlannedCell] = {e.axes[rule.axis]: e for e in search.entries}  # type: ignore[misc]
    runs = {value: entry.runs or 0 for value, entry in cells.items()}
    counts = [
        (value, count, outcomes[cells[value].cell.id].first(count).success.sum())
        for value, count in runs.items()
        if count
    ]
    rates = Rates(counts, rule.rate)
    kind = type(next(iter(cells)))
    values = candidates(rule, kind is int)
    more: dict[float, int] = {}
    while len(cells) < THRESHOLD_CELLS:
        more = wanted(values, rates, rule, kind is int, most)
        new = [kind(value) for value in more if value not in cells]
        placed = yield [Request(search.entries[0], {rule.axis: value}) for value in new]
        cells |= {v: c for v, c in zip(new, placed, strict=True) if isinstance(c, PlannedCell)}
        # A value may be refused, as is an m that is no multiple of 3 for a cluster of atoms.
        refused = [value for value in new if value not in cells]
        if not refused:
            break
        values = np.setdiff1d(values, refused)
        more = {}

    left = THRESHOLD_SPEND * most - sum((runs | more).values())
    ahead = 0
    if more and left >= 0:
        runs |= more
        ahead = max(left // len(runs), 1)
    entries = [cells[value].stepped(runs=runs[value], ahead=ahead) for value in sorted(runs)]
    return search._replace(entries=entries)


def afresh(spec: Spec, search: Search) -> Search:
    """Return the search as it was before its first round: its far end, with no runs."""
    ahead = THRESHOLD_SPEND * spec.most_runs
    return Search([search.entries[-1].stepped(runs=0, ahead=ahead, lost=False)], [])
