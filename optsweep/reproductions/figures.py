"""The few figures of the sources that are not a standard view of a sweep."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from optsweep.analysis.surface import survey
from optsweep.charts.colours import VIRIDIS
from optsweep.charts.drawing import HEIGHT, WIDTH
from optsweep.charts.motion import SIZE
from optsweep.charts.scales import Legend, Numbers
from optsweep.charts.to_altair.paths import contours, plane_axes
from optsweep.charts.to_altair.style import along, by_series, heading, styled
from optsweep.core.arrays import Array
from optsweep.core.cell import Cell

#: A line: the value by which the legend names it, and its points.
Line = tuple[Any, ArrayLike, ArrayLike]


def _rows(legend: Legend, lines: Iterable[Line]) -> list[dict[str, Any]]:
    return [
        {"series": legend.name(label), "line": line, "order": order, "x": x, "y": y}
        for line, (label, xs, ys) in enumerate(lines)
        for order, (x, y) in enumerate(np.column_stack([xs, ys]).tolist())
    ]


def plot(
    lines: Sequence[Line],
    x: str,
    y: str,
    legend: str | None = None,
    title: str = "",
    log_x: bool = False,
    points: bool = False,
    domain: Any = None,
) -> Any:
    """Draw one panel of lines. It has a legend if that has a title, even an empty one."""
    series = Legend(legend or "", (label for label, _, _ in lines))
    chart = alt.Chart({"values": _rows(series, lines)}, width=WIDTH, height=HEIGHT)
    return (
        chart.mark_line(strokeWidth=1.8, clip=not points, point=points)
        .encode(
            x=along(alt.X, "x", Numbers(x, log_x, padding=8 if points else 0)),
            y=along(alt.Y, "y", Numbers(y, span=domain)),
            color=by_series(series).legend(None) if legend is None else by_series(series),
            detail="line:N",
        )
        .properties(title=alt.Title(title, fontSize=13, anchor="middle", offset=6))
    )


def shades(xs: Array, ys: Array, values: Array, x: str, y: str, legend: str) -> Any:
    """Draw values with a row for each of `ys`, which are spaced evenly in their logarithm."""
    rows = [
        {"x": xs[j], "x2": xs[j + 1], "y": ys[i], "y2": ys[i + 1], "value": value}
        for (i, j), value in np.ndenumerate(values)
    ]
    colour = alt.Color("value:Q", title=legend, scale={"range": VIRIDIS, "interpolate": "rgb"})
    chart = alt.Chart({"values": rows}, width=SIZE, height=HEIGHT * 4 // 3)
    return chart.mark_rect(strokeWidth=0.6).encode(
        x=along(alt.X, "x", Numbers(x, padding=0)),
        y=along(alt.Y, "y", Numbers(y, log=True, padding=0)),
        x2="x2:Q",
        y2="y2:Q",
        color=colour,
        stroke=alt.Stroke("value:Q", scale=colour["scale"], legend=None),  # It closes the seams.
    )


def routes(cell: Cell, paths: Mapping[str, Array], minimum: ArrayLike) -> Any:
    """Draw paths of shape (steps, 2) over the contours of a cell's function."""
    points = np.vstack([*paths.values(), minimum])
    surface = survey(cell, 0, points[None], points[-1])
    legend = Legend("", paths)
    position = plane_axes(surface)
    rows = _rows(legend, ((name, path[:, 0], path[:, 1]) for name, path in paths.items()))
    ends = _rows(legend, ((name, path[-1:, 0], path[-1:, 1]) for name, path in paths.items()))
    trail = alt.Chart({"values": rows}).encode(**position, detail="line:N", order="order:Q")
    edged: dict[str, Any] = {"filled": True, "stroke": "black", "strokeWidth": 0.8, "opacity": 1}
    cross = alt.Chart({"values": [dict(zip("xy", points[-1].tolist(), strict=True))]})
    marked = alt.layer(
        trail.mark_line(strokeWidth=4, color="white", strokeJoin="round"),  # Blue shows on blue.
        trail.mark_line(strokeWidth=2, strokeJoin="round").encode(color=by_series(legend)),
        cross.mark_point(shape="cross", size=200, color="#f0e442", **edged).encode(**position),
        alt.Chart({"values": ends})
        .mark_point(size=70, **edged)
        .encode(**position, color=by_series(legend)),
    )
    chart = alt.layer(contours(surface), marked).resolve_scale(color="independent")
    return chart.properties(width=SIZE, height=SIZE)


def figure(title: str, note: str, *panels: Any) -> Any:
    """Set panels side by side under one heading."""
    row = alt.hconcat(*panels, spacing=28, title=heading(title, [note], 30 + 28 * len(panels)))
    return styled(row.resolve_scale(color="independent"))
