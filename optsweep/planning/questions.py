"""What a spec asks, as far as that can be said before any run: a grid, a tuning or a threshold.

All but a grid are made of searches. Each begins with cells that have no runs and stand for its
results, and `optsweep.steering` takes it on from there.
"""

from collections import defaultdict
from collections.abc import Iterable

from optsweep.core import limits
from optsweep.core.errors import SpecError, blame, unknown
from optsweep.planning.placing import Origin, Placer, Request, limit
from optsweep.planning.verdicts import how_tuned, verdicts
from optsweep.spec.entry import PlannedCell, Step
from optsweep.spec.model import Spec
from optsweep.spec.space import scattered, setting_at

#: A threshold takes at most this many times the runs of a cell, in at most this many cells.
THRESHOLD_SPEND, THRESHOLD_CELLS = 12, 100
#: A tuning tries at most this many settings.
MOST_SETTINGS = 1200

Cells = list[PlannedCell]
Grid = list[tuple[Origin, PlannedCell]]


class Question:
    """A grid, whose cells are all known at once. The other questions say where they differ."""

    #: About what share it takes of the runs that it may.
    usual_share = 1.0
    #: Whether the cells to come cost about what those that stand for them do.
    foreseeable = True

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def begun(self, placer: Placer, grid: Grid) -> Cells:
        """Return its first cells, or refuse a question that cannot be answered."""
        return [entry for _, entry in grid]

    def to_come(self, entry: PlannedCell) -> int:
        """Return the most runs that a cell of an open search may yet lead to."""
        return entry.ahead

    def remarks(self, entries: Cells, trials: Cells) -> Iterable[str]:
        """Return what every caption must say of how its cells were chosen."""
        return ()

    def caveats(self) -> list[str]:
        """Return what an estimate must say."""
        return []

    def _check_limits(self, key: str, entries: Cells, tried: int) -> None:
        limit((key,), len(entries) + tried, limits.CELLS, "cells, with those that it may try")
        runs = sum(self.to_come(entry) if entry.ahead else self.spec.most_runs for entry in entries)
        limit((key,), runs, limits.RUNS, "runs in all")


class TuningQuestion(Question):
    """Which setting of each method is best?"""

    def begun(self, placer: Placer, grid: Grid) -> Cells:
        searches: dict[str, Cells] = defaultdict(list)
        keys: dict[str, int] = {}
        entries = []
        for origin, entry in grid:
            tune = placer.methods[origin[0]].tune
            across = (tune and tune.across) or []
            apart = repr([origin[0], *(p for p in entry.axes.items() if p[0] not in across)])
            step = Step(keys.setdefault(apart, len(keys)), origin, runs=None)
            entry = _with_space(placer, entry._replace(step=step))
            if tune and entry.space:
                entry = entry.stepped(runs=0, ahead=tune.most_runs)
                searches[apart].append(entry)
            entries.append(entry)
        _check_something_is_tuned(placer)
        self._check_limits("tune", entries, sum(min(e.ahead, MOST_SETTINGS) for e in entries))
        for problems in searches.values():
            _check_some_setting_runs(placer, problems)
        return entries

    def to_come(self, entry: PlannedCell) -> int:
        """The winner and the defaults get fresh runs."""
        return entry.ahead + 2 * self.spec.most_runs

    def remarks(self, entries: Cells, trials: Cells) -> Iterable[str]:
        return [*how_tuned(self.spec, entries), *verdicts(entries, trials)]


class ThresholdQuestion(Question):
    """Where along an axis does the success rate cross a level?"""

    usual_share = 2 / THRESHOLD_SPEND
    foreseeable = False
    most_cells = THRESHOLD_CELLS

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        assert spec.threshold
        self.rule = spec.threshold
        self.most_runs = THRESHOLD_SPEND * spec.most_runs

    def begun(self, placer: Placer, grid: Grid) -> Cells:
        entries = []
        for search, (origin, entry) in enumerate(grid):
            self._check_axis(entry)
            entries.append(entry._replace(step=Step(search, origin, ahead=self.most_runs)))
            self._near_end(placer, entries[-1])
        self._check_limits("threshold", entries, len(entries) * self.most_cells)
        return entries

    def caveats(self) -> list[str]:
        far_end = f"{self.rule.axis} = {self.rule.to:g}"
        return [f"The time is for runs at {far_end}; most will be near the threshold"]

    def _near_end(self, placer: Placer, entry: PlannedCell) -> PlannedCell:
        whole = type(entry.axes[self.rule.axis]) is int
        start = int(self.rule.start) if whole else self.rule.start
        with blame("threshold", "from"):
            return placer.place(Request(entry, {self.rule.axis: start}))

    def _check_axis(self, entry: PlannedCell) -> None:
        if type(entry.axes.get(self.rule.axis)) in (int, float):
            return
        cell = entry.cell
        valid = ["N", "steps", "budget", "m", "noise", *cell.params, *cell.landscape.params]
        subject = f"axis of {entry.axes['method']} on {entry.axes['function']}"
        raise SpecError.at(("threshold", "axis"), unknown(subject, self.rule.axis, valid))


class TunedThresholdQuestion(ThresholdQuestion):
    """Where does the rate cross a level, if the methods are tuned anew at each value?"""

    usual_share = 0.25
    most_cells = 40

    def begun(self, placer: Placer, grid: Grid) -> Cells:
        entries = [_with_space(placer, entry) for entry in super().begun(placer, grid)]
        entries = [entry.stepped(ahead=entry.ahead + self.allowance(entry)) for entry in entries]
        _check_something_is_tuned(placer)
        tried = sum(min(self.allowance(e), self.most_cells * MOST_SETTINGS) for e in entries)
        self._check_limits("tune", entries, len(entries) * self.most_cells + tried)
        for entry in entries:
            if entry.space:
                _check_some_setting_runs(placer, [self._near_end(placer, entry)])
                _check_some_setting_runs(placer, [entry])
        return entries

    def allowance(self, entry: PlannedCell) -> int:
        """Return the most runs that the tunings of one search may take."""
        tune = self.spec.tune_of(entry.method_place)
        return self.most_cells * tune.most_runs if tune and entry.space else 0

    def remarks(self, entries: Cells, trials: Cells) -> Iterable[str]:
        return TuningQuestion(self.spec).remarks(entries, trials)


def question_of(spec: Spec) -> Question:
    if spec.threshold:
        return TunedThresholdQuestion(spec) if spec.tuned else ThresholdQuestion(spec)
    return TuningQuestion(spec) if spec.tuned else Question(spec)


def _with_space(placer: Placer, entry: PlannedCell) -> PlannedCell:
    """Note in a cell what is tuned of its method, if anything."""
    method = placer.methods[entry.method_place]
    if not (method.tune and method.space):
        return entry
    return entry.stepped(space=[[*dimension] for dimension in method.space])


def _check_something_is_tuned(placer: Placer) -> None:
    if not any(method.space for method in placer.methods):
        cause = "there is nothing to tune: no parameter that is left free declares a range"
        raise SpecError.at(("tune",), f"{cause}; list some under over")


def _check_some_setting_runs(placer: Placer, problems: Cells) -> None:
    """One setting must suit all the problems that are tuned together."""
    space = problems[0].space
    refusals = []
    for point in scattered(space):
        try:
            for problem in problems:
                placer.place(Request(problem, {}, setting_at(space, point)))
            return
        except SpecError as error:
            refusals.append(error.faults[0].cause)
    method = placer.methods[problems[0].method_place]
    place = method.place if method.choice.tune else ()
    cause = f"{method.label} can run no setting within the ranges: {refusals[0]}"
    raise SpecError.at((*place, "tune"), cause)
