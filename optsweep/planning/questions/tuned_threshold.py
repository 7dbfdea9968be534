"""Where does the rate cross a level, if the methods are tuned anew at each value?"""

from collections.abc import Iterable
from typing import Any

from optsweep.planning.placing import Placer
from optsweep.planning.questions import tuning
from optsweep.planning.questions.base import Combinations
from optsweep.planning.questions.threshold import ThresholdQuestion
from optsweep.service_errors import Conflict
from optsweep.spec.model import Spec
from optsweep.spec.planned_cell import Entries, PlannedCell, SearchCells


class TunedThresholdQuestion(ThresholdQuestion):
    usual_share = 0.25
    most_cells = 40

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.tuning = tuning.TuningQuestion(spec)

    def begun(self, placer: Placer, combinations: Combinations) -> Entries:
        entries = [tuning.with_space(placer, e) for e in super().begun(placer, combinations)]
        entries = [e.stepped(ahead=e.ahead + self.allowance(e)) for e in entries]
        tuning.check_something_is_tuned(placer)
        most_settings = self.most_cells * tuning.MOST_SETTINGS
        tried = sum(min(self.allowance(entry), most_settings) for entry in entries)
        self._check_limits("tune", entries, len(entries) * self.most_cells + tried)
        for entry in entries:
            if entry.space:
                tuning.check_some_setting_runs(placer, [self._near_end(placer, entry)])
                tuning.check_some_setting_runs(placer, [entry])
        return entries

    def allowance(self, entry: PlannedCell) -> int:
        """Return the most runs that the tunings of one search may take."""
        tune = self.spec.tune_of(entry.method_place)
        return self.most_cells * tune.most_runs if tune and entry.space else 0

    @property
    def views(self) -> set[str]:
        return {"thresholds", "trials"}

    @property
    def view_defaults(self) -> dict[str, Any]:
        return super().view_defaults | self.tuning.view_defaults

    def remarks(self, entries: Entries, trials: Entries) -> Iterable[str]:
        return self.tuning.remarks(entries, trials)

    def _winners(self, searches: list[SearchCells]) -> dict[str, Any]:
        raise Conflict("a threshold has a winner at each value that it tried; `cells` lists them")
