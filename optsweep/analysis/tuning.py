"""The best cell along a parameter. Judging it on the runs that chose it would flatter it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.labels import describe
from optsweep.analysis.layout import arrange
from optsweep.analysis.metrics import METRICS, Metric
from optsweep.analysis.selection import Selection
from optsweep.core.errors import SpecError

_MOST_NAMED = 24


def best_over(selection: Selection, axes: Sequence[str], metric: Metric) -> Selection:
    """Keep the cells that are best on their even runs, and see only their odd runs from then on.

    Ties, as among cells that never succeed, go to the lowest median final value.
    """
    if not axes:
        return selection
    for axis in axes:
        selection.check_axis("best_over", axis)
        if axis in ("method", "function", "m"):
            raise SpecError.at(("best_over",), f"{axis} is not a method's parameter, N or steps")
    even = replace(selection, parity=0)
    scores, tie_breaks = metric.measure(even), METRICS["final_value"].measure(even)

    def rank(member: CellResult) -> tuple[bool, bool, float, float]:
        score = scores[member.id]
        value = metric.sign * score.value
        first, second = (
            math.inf if math.isnan(v) else v for v in (value, tie_breaks[member.id].value)
        )
        return member.error is not None, not score.runs, first, second

    groups, tuned = arrange(selection, axes), list(dict.fromkeys(axes))
    winners = [min(group.members, key=rank) for group in groups]
    aim = metric.title[0].lower() + metric.title[1:]
    notes = [
        f"Tuned: the best {' and '.join(tuned)} by {aim} on the even runs, judged on the odd runs"
    ]
    places: dict[str, list[str]] = defaultdict(list)
    for group, winner in zip(groups, winners, strict=True):
        if setting := describe({axis: winner.at(axis) for axis in tuned}):
            places[setting].append(group.title)
    if sum(map(len, places.values())) <= _MOST_NAMED:
        notes += [f"Winner: {setting} for {'; '.join(own)}" for setting, own in places.items()]
    else:
        counts = [f"{setting} ({len(own):,})" for setting, own in places.items()]
        most = "; ".join(counts[:_MOST_NAMED]) + "; and others" * (len(counts) > _MOST_NAMED)
        notes.append(f"Winners, with their numbers of cells, which the list of cells names: {most}")
    remarks = [*selection.remarks, *notes]
    return replace(selection, members=winners, tuned=tuned, parity=1, remarks=remarks)
