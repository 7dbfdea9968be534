"""The best cell along a parameter. Judging it on the runs that chose it would flatter it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from optsweep.analysis.choices import Metric
from optsweep.analysis.layout import arrange
from optsweep.analysis.measures import measure
from optsweep.analysis.queries import Query
from optsweep.analysis.selection import CellResult, Selection
from optsweep.core.errors import SpecError


def select(sweep: Selection, query: Query, metric: Metric = "success_rate") -> Selection:
    """Apply a query's filters, criterion and tuning to a whole sweep."""
    selection = sweep.where(query.where).judged(query)
    return best_over(selection, query.best_over, metric) if query.best_over else selection


def best_over(selection: Selection, axes: Sequence[str], metric: Metric) -> Selection:
    """Keep the cells that are best on their even runs, and see only their odd runs from then on.

    Ties, as among cells that never succeed, go to the lowest median final value.
    """
    for axis in axes:
        selection.check_axis("best_over", axis)
        if axis in ("method", "function", "m"):
            raise SpecError.at(("best_over",), f"{axis} is not a method's parameter, N or steps")
    even = replace(selection, parity=0)
    scores, tie_breaks = measure(even, metric), measure(even, "final_value")

    def rank(member: CellResult) -> tuple[bool, bool, float, float]:
        score = scores[member.id]
        value = -score.value if metric == "success_rate" else score.value
        first, second = (
            math.inf if math.isnan(v) else v for v in (value, tie_breaks[member.id].value)
        )
        return member.error is not None, not score.runs, first, second

    winners = [min(group.members, key=rank) for group in arrange(selection, axes)]
    return replace(selection, members=winners, tuned=list(dict.fromkeys(axes)), parity=1)
