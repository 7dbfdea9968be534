"""Charts of series: curves against a parameter, runtime distributions, convergence, pairs."""

import itertools
from typing import Any

import altair as alt

from optsweep.analysis.labels import RATES, interval, outcome, reading, shown, ticks
from optsweep.analysis.models import Comparison, Convergence, Curves, Ecdf, Run, finite
from optsweep.charts.colours import CATEGORIES
from optsweep.charts.style import (
    HEIGHT,
    WIDTH,
    Legend,
    Rows,
    heading,
    in_order,
    is_wide,
    number_axis,
    panelled,
    rate_axis,
)

QUANTILES = ("q10", "q25", "median", "q75", "q90")
#: A gap of zero has no place on a logarithmic axis, and is drawn here.
FLOOR = 1e-16


def curves(grid: Curves, columns: int = 3) -> Any:
    """Draw the metric against `x`, with a bar for each 95% interval."""
    legend = Legend(grid.y, (value for panel in grid.panels for value in panel.y))
    xs: list[Any] = [x for panel in grid.panels for x in panel.x if x is not None]
    if numeric := bool(xs) and all(type(x) in (int, float) for x in xs):
        xs = sorted(set(xs))
    rows: Rows = []
    for panel in grid.panels:
        places: list[Any] = panel.x if numeric else ticks(panel.x)
        for square in (square for square in panel.squares() if square.cell):
            figures = {"value": square.value, "low": square.low, "high": square.high}
            point = {name: None if v is None else finite(v) for name, v in figures.items()} | {
                "panel": panel.title,
                "series": legend.name(square.y),
                "column": square.column,
                "cell": square.cell,
                "text": reading(grid.metric, square),
                "interval": interval(grid.metric, square),
            }
            # A method that ignores the axis is a level line.
            level = numeric and square.x is None
            rows += [point | {"x": x} for x in (xs if level else [places[square.column]])]

    if grid.metric == "final_gap":
        _raise_to_floor(rows, ("value", "low", "high"))
    log = is_wide((row[name] for row in rows for name in ("value", "low")), ratio=10)

    def y(field: str) -> alt.Y:
        if grid.metric in RATES:
            return rate_axis(field, grid.title)
        return number_axis(alt.Y, field, grid.title, log)

    x = _parameter_axis(grid.x, xs) if numeric else _label_axis(grid.x)
    base = alt.Chart().encode(x=x, color=legend.colour)
    unbounded = base.transform_filter("datum.high === null")
    tooltip = [
        alt.Tooltip("series:N", title=grid.y),
        alt.Tooltip("text:N", title=grid.title),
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
    return panelled(layers, rows, grid.model_copy(update={"notes": grid.notes + notes}), columns)


def _parameter_axis(name: str, values: list[float]) -> alt.X:
    steps = [b - a for a, b in itertools.pairwise(values)]
    log = is_wide(values, ratio=4) and max(steps) > 1.5 * min(steps)
    axis = number_axis(alt.X, "x", name, log, nice=False, padding=12)
    if len(values) > 10:
        return axis
    return axis.axis(values=values, labelExpr="format(datum.value, '.3~g')", labelOverlap="greedy")


def _label_axis(name: str) -> alt.X:
    return alt.X("x:O", title=name, sort=in_order("column"), axis=alt.Axis(labelAngle=-30))


def _raise_to_floor(rows: Rows, names: tuple[str, ...]) -> None:
    for row, name in itertools.product(rows, names):
        if row[name] is not None:
            row[name] = max(row[name], FLOOR)


def ecdf(view: Ecdf, columns: int = 3) -> Any:
    legend = Legend(view.by, (series.label for series in view.series))
    costs = [cost for series in view.series for cost in series.cost] or [1.0]
    first, last = min(costs) / 1.5, max(costs) * 1.5
    rows = [
        {"panel": series.panel, "series": legend.name(series.label), "cost": cost, "share": share}
        for series in view.series
        for cost, share in zip(
            [first, *series.cost, last],
            [0.0, *series.share, max(series.share, default=0.0)] if series.runs else [None, None],
            strict=True,
        )
    ]
    line = alt.Chart().mark_line(interpolate="step-after", strokeWidth=2)
    x = number_axis(alt.X, "cost", "Cost", log=True, nice=False)
    layer = line.encode(x=x, y=rate_axis("share", "Targets reached"), color=legend.colour)
    return panelled([layer], rows, view, columns)


def convergence(view: Convergence, columns: int = 3) -> Any:
    legend = Legend(view.by, (series.label for series in view.series))
    rows: Rows = [
        {"panel": series.panel, "series": legend.name(series.label), "cell": series.cells[0]}
        | dict(zip(("cost", *QUANTILES), numbers, strict=True))
        for series in view.series
        for numbers in zip(series.cost, *(getattr(series, q) for q in QUANTILES), strict=True)
    ]
    # Rounding can leave a gap just below zero. Values of an unknown minimum can be far below.
    lowest = min((row["q10"] for row in rows if row["q10"] is not None), default=-1.0)
    log = view.quantity != "ess" and lowest > -1e-9
    if log:
        _raise_to_floor(rows, QUANTILES)
    ends = [series.cost[-1] for series in view.series if series.cost]
    if log_cost := is_wide(ends, ratio=8):
        rows = [row for row in rows if row["cost"] > 0]
    x = number_axis(alt.X, "cost", "Cost", log_cost, nice=False)
    base = alt.Chart().encode(x=x, color=legend.colour)

    def y(field: str) -> alt.Y:
        return number_axis(alt.Y, field, view.title, log)

    layers = [
        base.mark_area(opacity=0.12).encode(y=y("q10"), y2="q90:Q"),
        base.mark_area(opacity=0.2).encode(y=y("q25"), y2="q75:Q"),
        base.mark_line(strokeWidth=2).encode(y=y("median")),
    ]
    return panelled(layers, rows, view, columns)


def comparison(view: Comparison, columns: int = 3) -> Any:
    """Draw each pair's difference with its interval, filled if it is significant."""
    rows = [
        pair.model_dump(include={"panel", "difference", "ci_low", "ci_high", "p_holm"})
        | {"pair": f"{shown(pair.first)} − {shown(pair.second)}", "order": order}
        | {"finding": "significant" if pair.significant else "not significant"}
        for order, pair in enumerate(view.pairs)
    ]

    def x(field: str) -> alt.X:
        axis = alt.Axis(format=".0%", tickCount=4, labelSeparation=6)
        return alt.X(f"{field}:Q", title="Difference, with its 95% interval", axis=axis)

    base = alt.Chart().encode(y=alt.Y("pair:N", title=None, sort=in_order("order")))
    findings = {"domain": ["significant", "not significant"], "range": [CATEGORIES[0], "white"]}
    layers = [
        alt.Chart().mark_rule(color="#888888").encode(x=alt.XDatum(0)),
        base.mark_rule(color=CATEGORIES[0], strokeWidth=2).encode(x=x("ci_low"), x2="ci_high:Q"),
        base.mark_point(stroke=CATEGORIES[0], size=70, opacity=1).encode(
            x=x("difference"),
            fill=alt.Fill("finding:N", title=None, scale=findings),
            tooltip=[alt.Tooltip("p_holm:Q", title="Adjusted p", format=".2g")],
        ),
    ]
    return panelled(layers, rows, view, columns, height=alt.Step(24))


def trajectory(run: Run) -> Any:
    """Draw what was stored of one run: its value and best value, and its distance."""
    legend = Legend("", ["current", "best so far"])
    charts = []
    for title, fields in (("Value", ("value", "best_value")), ("Distance", ("distance",))):
        rows = [
            {"step": point.step, "series": series, "number": getattr(point, field)}
            for series, field in zip(("current", "best so far"), fields, strict=False)
            for point in run.trajectory
        ]
        if title == "Value" or any(row["number"] is not None for row in rows):
            y = number_axis(alt.Y, "number", title, is_wide(row["number"] for row in rows))
            line = alt.Chart({"values": rows}, width=WIDTH, height=HEIGHT).mark_line(strokeWidth=2)
            charts.append(line.encode(number_axis(alt.X, "step", "Step", False), y, legend.colour))
    return alt.hconcat(
        *charts,
        title=heading(
            run.title,
            [
                run.settings,
                f"Outcome: {outcome(run.success, run.diverged)}",
                f"Success: {run.criterion}",
            ],
        ),
    )
