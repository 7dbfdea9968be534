"""The figures of a grid, as curves against one axis."""

from typing import Any

from optsweep.analysis import labels
from optsweep.analysis.layout import default_axes, default_series
from optsweep.analysis.metrics import METRICS
from optsweep.analysis.queries import GridQuery
from optsweep.analysis.selection import Selection
from optsweep.core.schema import finite
from optsweep.views.grid import Grid


class Curves(Grid):
    """A metric against `x`, with a curve for each `y`: by default, each method."""

    command = route = kind = "curves"
    tab, position = "Curves", 2
    controls = {"metric": "Metric", "x": "Against", "y": "A line for each"}

    @classmethod
    def axes(cls, selection: Selection, query: GridQuery) -> tuple[str, str]:
        x = query.x or default_axes(selection, None, query.y or "method")[0]
        return x, default_series(selection, query.y, x)

    def chart(self, columns: int) -> Any:
        """Draw the metric against `x`, with a bar for each 95% interval."""
        import altair as alt

        from optsweep.charts import style

        metric = METRICS[self.metric]
        legend = style.Legend(self.y, (value for panel in self.panels for value in panel.y))
        xs: list[Any] = [x for panel in self.panels for x in panel.x if x is not None]
        if numeric := bool(xs) and all(type(x) in (int, float) for x in xs):
            xs = sorted(set(xs))
        rows: style.Rows = []
        for panel in self.panels:
            places: list[Any] = panel.x if numeric else labels.ticks(panel.x)
            for square in (square for square in panel.squares() if square.cell):
                figures = {"value": square.value, "low": square.low, "high": square.high}
                point = {name: None if v is None else finite(v) for name, v in figures.items()} | {
                    "panel": panel.title,
                    "series": legend.name(square.y),
                    "column": square.column,
                    "cell": square.cell,
                    "text": square.text(metric),
                    "interval": square.interval(metric),
                }
                # A method that ignores the axis is a level line.
                level = numeric and square.x is None
                rows += [point | {"x": x} for x in (xs if level else [places[square.column]])]

        if self.metric == "final_gap":
            style.raise_to_floor(rows, ("value", "low", "high"))
        log = style.is_wide((row[name] for row in rows for name in ("value", "low")), ratio=10)

        def y(field: str) -> alt.Y:
            if metric.rate:
                return style.rate_axis(field, self.title)
            return style.number_axis(alt.Y, field, self.title, log)

        x = style.parameter_axis(self.x, xs) if numeric else style.label_axis(self.x)
        base = alt.Chart().encode(x=x, color=legend.colour)
        unbounded = base.transform_filter("datum.high === null")
        tooltip = [
            alt.Tooltip("series:N", title=self.y),
            alt.Tooltip("text:N", title=self.title),
            alt.Tooltip("interval:N", title="95% interval"),
        ]
        layers = [
            base.mark_rule(opacity=0.7).encode(y=y("low"), y2="high:Q"),
            unbounded.mark_rule(opacity=0.7, strokeDash=[2, 2]).encode(y=y("low"), y2=alt.value(0)),
            base.mark_line(strokeWidth=2).encode(y=y("value")),
            base.mark_point(filled=True, size=55, opacity=1).encode(
                y=y("value"), shape=legend.shape, tooltip=tooltip
            ),
        ]
        notes = ["Bars: 95% intervals"] * any(row["low"] is not None for row in rows)
        notes += ["Infinite figures are left out"] * any(row["text"] == "∞" for row in rows)
        return style.panelled(layers, rows, self.title, self.notes + notes, columns)
