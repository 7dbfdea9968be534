"""A threshold over tuned methods: a value that the search asks for is tuned before it is run."""

from collections.abc import Mapping

from optsweep.planning.questions.tuned_threshold import TunedThresholdQuestion
from optsweep.spec.planned_cell import Entries, PlannedCell, SearchCells
from optsweep.steering.outcome import Move, Outcome
from optsweep.steering.threshold import ThresholdSteering
from optsweep.steering.tuning import TuningSteering


class TunedThresholdSteering(ThresholdSteering):
    question: TunedThresholdQuestion

    def step(self, search: SearchCells, outcomes: Mapping[str, Outcome]) -> Move:
        """While a tuning goes on, no cell gets runs. So the threshold keeps asking for the same."""
        asked = yield from super().step(search, outcomes)
        before = {self.value(entry): entry for entry in search.entries if entry.runs}
        # A value that is no longer asked for counts against the limit until the search ends.
        wanted = [entry for entry in asked.entries if entry.runs or entry.ahead]
        trials = self._trials_by_value(search.trials)
        entries = []
        waiting = False
        for entry in wanted:
            value = self.value(entry)
            if entry.space and entry.runs and value not in before:
                problem = SearchCells([entry.stepped(runs=0)], trials.get(value, []))
                tuned = yield from TuningSteering(self.question.tuning).step(problem, outcomes)
                trials[value] = [trial for trial in tuned.trials if trial.round]
                waiting |= bool(tuned.ahead)
                (winner,) = tuned.entries
                entry = winner if winner.lost else winner.stepped(runs=entry.runs)
            entries.append(entry)
        if waiting:
            entries = [before.get(self.value(e), e.stepped(runs=0)) for e in wanted]
        tried = [trial for own in trials.values() for trial in own]
        ahead = self._ahead(asked, tried) // len(entries)
        return SearchCells([entry.stepped(ahead=ahead) for entry in entries], tried)

    def afresh(self, search: SearchCells) -> SearchCells:
        (entry,) = super().afresh(search).entries
        return SearchCells([entry.stepped(ahead=entry.ahead + self.question.allowance(entry))], [])

    def _trials_by_value(self, trials: list[PlannedCell]) -> dict[float, Entries]:
        found: dict[float, Entries] = {}
        for trial in trials:
            found.setdefault(self.value(trial), []).append(trial)
        return found

    def _ahead(self, asked: SearchCells, trials: Entries) -> int:
        if not asked.ahead:
            return 0
        spent = sum(trial.runs or 0 for trial in trials)
        return asked.ahead + max(self.question.allowance(asked.entries[0]) - spent, 0)
