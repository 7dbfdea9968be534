"""How the cost of a success grows with the dimension."""

from typing import Any, Literal, Self

from optsweep.analysis.queries import GridQuery, SeriesQuery
from optsweep.analysis.selection import Selection
from optsweep.core.errors import SpecError
from optsweep.views.curves import Curves


class ScalingQuery(SeriesQuery):
    metric: Literal["ert"] = "ert"
    """What `best_over` chooses by."""


class Scaling(Curves):
    """The expected running time against m."""

    command = route = kind = "scaling"
    tab = "Scaling"
    position = 5
    Query = ScalingQuery  # type: ignore[assignment]
    controls = {"by": "A line for each"}

    @classmethod
    def compute(cls, selection: Selection, query: Any) -> Self:
        if query.by == "m":
            raise SpecError.at(("by",), "m is already the horizontal axis")
        return super().compute(selection, GridQuery(x="m", y=query.by, metric="ert"))
