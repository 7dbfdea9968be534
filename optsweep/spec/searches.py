"""Set up a spec's searches. Each begins with cells that have no runs, and stand for its results."""

from collections import defaultdict
from collections.abc import Iterator

from optsweep.core import limits
from optsweep.core.errors import SpecError, blame, unknown
from optsweep.spec.entry import PlannedCell, Step
from optsweep.spec.placing import Origin, Placer, Request, limit
from optsweep.spec.space import scattered, setting_at

#: A threshold takes at most this many times the runs of a cell, in at most this many cells.
THRESHOLD_SPEND, THRESHOLD_CELLS = 12, 100
#: A tuning tries at most this many settings.
MOST_SETTINGS = 1200


def begun(placer: Placer, entries: list[tuple[Origin, PlannedCell]]) -> list[PlannedCell]:
    spec = placer.spec
    found = list(_thresholds(placer, entries) if spec.threshold else _tunings(placer, entries))
    ahead = [entry.ahead for entry in found]
    cells = (THRESHOLD_CELLS if spec.threshold else min(runs, MOST_SETTINGS) for runs in ahead)
    place = ("threshold",) if spec.threshold else ("tune",)
    limit(place, len(found) + sum(cells), limits.CELLS, "cells, with those that it may try")
    limit(place, sum(ahead) + len(found) * spec.most_runs, limits.RUNS, "runs in all")
    problems = defaultdict(list)
    for entry in found:
        if entry.space:
            problems[entry.search].append(entry)
    for together in problems.values():
        _check_some_setting_runs(placer, together)
    return found


def _thresholds(placer: Placer, entries: list[tuple[Origin, PlannedCell]]) -> Iterator[PlannedCell]:
    rule = placer.spec.threshold
    assert rule
    for search, (origin, entry) in enumerate(entries):
        if type(entry.axes.get(rule.axis)) not in (int, float):
            valid = [
                "N",
                "steps",
                "budget",
                "m",
                "noise",
                *entry.cell.params,
                *entry.cell.landscape.params,
            ]
            cause = unknown(
                f"axis of {entry.axes['method']} on {entry.axes['function']}", rule.axis, valid
            )
            raise SpecError.at(("threshold", "axis"), cause)
        ahead = THRESHOLD_SPEND * placer.spec.most_runs
        entry = entry._replace(step=Step(search, origin, ahead=ahead))
        whole = type(entry.axes[rule.axis]) is int
        with blame("threshold", "from"):
            placer.place(Request(entry, {rule.axis: int(rule.start) if whole else rule.start}))
        yield entry


def _tunings(placer: Placer, entries: list[tuple[Origin, PlannedCell]]) -> Iterator[PlannedCell]:
    searches: dict[str, int] = {}
    for origin, entry in entries:
        method = placer.methods[origin[0]]
        across = method.tune.across or [] if method.tune else []
        apart = [origin[0], *(pair for pair in entry.axes.items() if pair[0] not in across)]
        step = Step(searches.setdefault(repr(apart), len(searches)), origin, runs=None)
        if method.tune and method.space:
            landscape = entry.cell.landscape
            if method.tune.aim == "ert" and landscape.minimum is None and entry.cell.goal is None:
                raise SpecError.at(
                    ("tune", "for"), f"{entry.axes['function']} has no target to time"
                )
            space = [[*dimension] for dimension in method.space]
            step = step._replace(runs=0, ahead=method.tune.most_runs, space=space)
        yield entry._replace(step=step)
    if not any(method.space for method in placer.methods):
        cause = "there is nothing to tune: no parameter that is left free declares a range"
        raise SpecError.at(("tune",), f"{cause}; list some under over")


def _check_some_setting_runs(placer: Placer, problems: list[PlannedCell]) -> None:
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
