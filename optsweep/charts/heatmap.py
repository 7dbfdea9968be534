"""A grid as heatmaps. Each mark's datum has the `cell` that it stands for."""

from typing import Any

import altair as alt

from optsweep.analysis.labels import BLANKS, RATES, describe, interval, reading, runs_behind, ticks
from optsweep.analysis.models import Grid
from optsweep.charts.colours import BLANK, VIRIDIS, Shading, ink
from optsweep.charts.style import Rows, in_order, panelled

#: Beyond this many columns or rows, squares shrink and lose their numbers.
MOST_LABELLED = 24


def heatmap(grid: Grid, columns: int = 3) -> Any:
    shading = Shading.of(grid)
    rows = _rows(grid, shading)
    across = max(len(panel.x) for panel in grid.panels)
    down = max(len(panel.y) for panel in grid.panels)
    labelled = max(across, down) <= MOST_LABELLED
    longest = max(len(row["x"]) for row in rows)
    width = (42 if grid.metric in RATES else 54) if labelled else max(600 / across, 1)
    if labelled and any(row["text"] == BLANKS["withheld"] for row in rows):
        width = 56
    if across <= 4:
        width = min(max(width, 8 * longest + 8, 150 / across), 150)

    bare: dict[str, Any] = {
        "domain": False,
        "ticks": False,
        "labelPadding": 5,
        "labelOverlap": not labelled,
    }
    slanted = 7 * longest > width
    x_axis = alt.Axis(**bare, labelAngle=-45 if slanted else 0, labelSeparation=4)
    squares = alt.Chart().encode(
        x=alt.X("x:O", title=grid.x, sort=in_order("column"), axis=x_axis),
        y=alt.Y("y:O", title=grid.y, sort=in_order("row"), axis=alt.Axis(**bare)),
        tooltip=[
            alt.Tooltip("where:N", title="Cell"),
            alt.Tooltip("text:N", title=grid.title),
            alt.Tooltip("interval:N", title="95% interval"),
            alt.Tooltip("count:N", title="Successes"),
        ],
    )
    scale = alt.Scale(
        type="log" if shading.log else "linear",
        domain=[shading.low, shading.high],
        range=VIRIDIS[::-1] if shading.reverse else VIRIDIS,
        interpolate="rgb",
        nice=False,
    )
    legend = alt.Legend(
        title=None, format=".0%" if grid.metric in RATES else ".3~g", gradientLength=140
    )
    blank = {"test": "datum.shade === null", "value": BLANK}
    fill = alt.Fill("shade:Q", scale=scale, legend=legend, condition=blank)
    tiles = squares.mark_rect(stroke="white", strokeWidth=int(labelled), invalid="show")
    layers = [tiles.encode(fill=fill)]
    if labelled:
        numbers = squares.mark_text(fontSize=12)
        layers.append(numbers.encode(text="text:N", color=alt.Color("ink:N", scale=None)))
    height = 30 if down <= MOST_LABELLED else max(500 / down, 1)
    noted = grid.model_copy(update={"notes": [*grid.notes, runs_behind(grid.panels)]})
    chart = panelled(layers, rows, noted, columns, width=alt.Step(width), height=alt.Step(height))
    return chart.resolve_scale(x="independent", y="independent")


def _rows(grid: Grid, shading: Shading) -> Rows:
    rows = []
    for panel in grid.panels:
        xs, ys = ticks(panel.x), ticks(panel.y)
        rows += [
            {
                "panel": panel.title,
                "row": square.row,
                "column": square.column,
                "x": xs[square.column],
                "y": ys[square.row],
                "cell": square.cell,
                "shade": None if square.blank else shading.clamp(square.value or 0.0),
                "ink": ink(shading.colour(square.value)),
                "text": reading(grid.metric, square),
                "interval": interval(grid.metric, square),
                "count": "withheld"
                if square.successes is None
                else f"{square.successes:,} of {square.runs:,}",
                "where": describe({grid.y: square.y, grid.x: square.x} | square.chosen),
            }
            for square in panel.squares()
            if square.cell
        ]
    return rows
