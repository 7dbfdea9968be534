"""A round of the search for one threshold. Every cell that it tries is one of the sweep's own."""

from collections.abc import Mapping

import numpy as np

from optsweep.planning.placing import Request
from optsweep.planning.questions.threshold import ThresholdQuestion
from optsweep.spec.planned_cell import PlannedCell, SearchCells
from optsweep.statistics.crossing import Rates
from optsweep.steering.base import Steering
from optsweep.steering.outcome import Move, Outcome
from optsweep.steering.probing import candidates, wanted


class ThresholdSteering(Steering):
    question: ThresholdQuestion

    def step(self, search: SearchCells, outcomes: Mapping[str, Outcome]) -> Move:
        """Ask for more runs, or for none once the crossing is found or a cell has raised."""
        rule = self.question.rule
        most = self.question.spec.most_runs
        if any(entry.lost for entry in search.entries):
            return search._replace(entries=[entry.stepped(ahead=0) for entry in search.entries])
        cells = {self.value(entry): entry for entry in search.entries}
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
        while len(cells) < self.question.most_cells:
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

        left = self.question.most_runs - sum((runs | more).values())
        ahead = 0
        if more and left >= 0:
            runs |= more
            ahead = max(left // len(runs), 1)
        entries = [cells[value].stepped(runs=runs[value], ahead=ahead) for value in sorted(runs)]
        return search._replace(entries=entries)

    def afresh(self, search: SearchCells) -> SearchCells:
        """Only its far end is left, with no runs."""
        ahead = self.question.most_runs
        return SearchCells([search.entries[-1].stepped(runs=0, ahead=ahead, lost=False)], [])

    def provisional(self, search: SearchCells) -> SearchCells:
        """A lower value would move the crossing, so it stays open to be judged again."""
        entries = [entry.stepped(ahead=entry.ahead or 1) for entry in search.entries]
        return search._replace(entries=entries)

    def value(self, entry: PlannedCell) -> float:
        """Return a cell's place along the axis."""
        return entry.axes[self.question.rule.axis]  # type: ignore[return-value]
