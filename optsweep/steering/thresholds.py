"""A round of the search for one threshold. Every cell that it tries is one of the sweep's own."""

from collections.abc import Mapping

import numpy as np

from optsweep.spec.entry import PlannedCell
from optsweep.spec.model import Spec
from optsweep.spec.placing import Request
from optsweep.spec.searches import THRESHOLD_CELLS, THRESHOLD_SPEND
from optsweep.statistics.crossing import Rates
from optsweep.steering.outcome import Cells, Move, Outcome
from optsweep.steering.probing import candidates, wanted


def step(spec: Spec, entries: Cells, trials: Cells, outcomes: Mapping[str, Outcome]) -> Move:
    rule, most = spec.threshold, spec.most_runs
    assert rule
    cells: dict[float, PlannedCell] = {e.axes[rule.axis]: e for e in entries}  # type: ignore[misc]
    runs = {value: entry.runs or 0 for value, entry in cells.items()}
    kind, more = type(next(iter(cells))), dict[float, int]()
    sound = all(cells[value].cell.id in outcomes for value in runs if runs[value])
    counts = [
        (value, count, outcomes[cells[value].cell.id].first(count).success.sum())
        for value, count in runs.items()
        if count and sound
    ]
    values, rates = candidates(rule, kind is int), Rates(counts, rule.rate)
    while sound and len(cells) < THRESHOLD_CELLS:
        more = wanted(values, rates, rule, kind is int, most)
        new = [kind(value) for value in more if value not in cells]
        placed = yield [Request(entries[0], {rule.axis: value}) for value in new]
        cells |= {v: c for v, c in zip(new, placed, strict=True) if isinstance(c, PlannedCell)}
        # A value may be refused, as is an m that is no multiple of 3 for a cluster of atoms.
        if not (refused := [value for value in new if value not in cells]):
            break
        values, more = np.setdiff1d(values, refused), {}

    left = THRESHOLD_SPEND * most - sum((runs | more).values())
    runs |= more if left >= 0 else {}
    ahead = max(left // len(runs), 1) if more and left >= 0 else 0
    return [cells[value].stepped(runs=runs[value], ahead=ahead) for value in sorted(runs)], trials
