"""What captions say of how a sweep was tuned, and of how that came out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from optsweep.core.cell import Value
from optsweep.spec.dimension import Dimension
from optsweep.spec.model import Spec
from optsweep.spec.planned_cell import PlannedCell, Step

_AIMS = {"success_rate": "success rate", "ert": "expected running time", "final_gap": "final gap"}
_MOST_NAMED = 8


def how_tuned(spec: Spec, entries: list[PlannedCell]) -> list[str]:
    ways: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in {entry.method_place: entry for entry in entries}.values():
        tune = spec.tune_of(entry.method_place)
        way = "Not tuned"
        if tune and entry.space:
            way = f"Tuned for the {_AIMS[tune.aim]} on {tune.most_runs:,} other runs a cell"
            if tune.across:
                way += f", with one setting for every {' and '.join(tune.across)}"
        ways[way][str(entry.axes["method"])] = None
    if len(ways) == 1:
        return list(ways)
    return [f"{way}: {', '.join(methods)}" for way, methods in ways.items()]


def verdicts(entries: list[PlannedCell], trials: list[PlannedCell]) -> Iterator[str]:
    if not trials:
        return
    winners = [entry for entry in entries if entry.space and entry.runs != 0 and not entry.lost]
    kept: dict[Value, list[PlannedCell]] = defaultdict(list)
    ends: dict[Value, list[PlannedCell]] = defaultdict(list)
    for winner in winners:
        method = winner.axes["method"]
        if not (winner.setting or {}).keys() & {dimension.name for dimension in winner.space}:
            kept[method].append(winner)
        for name in at_range_end(winner.step, winner.setting):
            ends[f"{name} of {method}"].append(winner)
    if kept:
        yield f"The defaults stay, as no setting clearly beat them: {_named(kept, winners)}"
    if ends:
        yield f"At the end of its range, so a wider one may do better: {_named(ends, winners)}"
    yield from failed_trials(len({trial.cell.id for trial in trials if trial.lost}))


def at_range_end(step: Step, setting: Mapping[str, Any] | None) -> list[str]:
    """Name the tuned values of a winner that lie at an end of their ranges."""
    if not (step.space and setting):
        return []
    space = [Dimension(*fields) for fields in step.space]
    return [each.name for each in space if each.name in setting and each.at_end(setting[each.name])]


def failed_trials(count: int) -> list[str]:
    """Return the note on the trials whose code raised, if any did."""
    if not count:
        return []
    trials = "1 trial" if count == 1 else f"{count:,} trials"
    return [f"{trials} failed. A setting that raised cannot win; `resume` retries and chooses anew"]


def _named(groups: Mapping[Value, list[PlannedCell]], winners: list[PlannedCell]) -> str:
    """Name each group, and how many of its method's cells it holds, unless that is all."""
    totals = Counter(winner.axes["method"] for winner in winners)
    names = []
    for name, own in groups.items():
        total = totals[own[0].axes["method"]]
        names.append(f"{name}" if len(own) == total else f"{name} in {len(own)} of {total} cells")
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
    return ", ".join(names)
