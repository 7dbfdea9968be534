"""What all charts share: their look, their panels and their way of telling series apart."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import altair as alt
from altair.utils.schemapi import debug_mode

from optsweep.analysis.arranging import hashable
from optsweep.analysis.labels import ticks
from optsweep.charts.colours import CATEGORIES, viridis
from optsweep.core.cell import Value
from optsweep.core.errors import SpecError

MOST_PANELS = 64
MOST_MARKS = 50_000
WIDTH, HEIGHT = 280, 210
#: A gap of zero has no place on a logarithmic axis, and is drawn here.
FLOOR = 1e-16

Rows = list[dict[str, Any]]


@contextmanager
def unchecked() -> Iterator[None]:
    """Skip Altair's check of each part as it is made, which is most of the time of a chart."""
    with debug_mode(False):
        yield


def styled(chart: Any, narrow: bool = False) -> alt.TopLevelMixin:
    text = {"labelFontSize": 12, "titleFontSize": 13, "titleFontWeight": "normal"}
    return chart.configure(
        background="white",
        padding=12,
        view={"stroke": None},
        title={"anchor": "start", "fontSize": 16, "subtitleFontSize": 12, "offset": 14},
        axis={**text, "gridColor": "#ececec", "labelLimit": 240},
        legend={**text, "labelLimit": 260} | ({"orient": "top", "columns": 3} if narrow else {}),
        header={"labelFontSize": 13, "labelFontWeight": "bold", "labelPadding": 6},
    )


def _wrap(text: str, width: int) -> list[str]:
    """Break text into lines, but not within "N = 20"."""
    lines = textwrap.wrap(text.replace(" = ", "\0=\0"), width)
    return [line.replace("\0", " ") for line in lines]


def heading(title: str, notes: Iterable[str], width: int = 70) -> alt.Title:
    lines = [line for note in notes for line in _wrap(note, width + 20)]
    return alt.Title(_wrap(title, max(width, 26)), subtitle=lines)


def panelled(
    layers: Sequence[Any], rows: Rows, title: str, notes: list[str], columns: int, **size: Any
) -> Any:
    """Repeat the layers for each `panel` of the rows, in the order in which they come."""
    order = {name: place for place, name in enumerate(dict.fromkeys(r["panel"] for r in rows))}
    _check_size(len(order), len(rows))
    headers = {name: "\n".join(_wrap(name, 42)) for name in order}
    for row in rows:
        row["place"], row["panel"] = order[row["panel"]], headers[row["panel"]]
    header = alt.Header(title=None, labelExpr="split(datum.value, '\\n')")
    facet = alt.Facet("panel:N", sort=in_order("place"), header=header)
    panel = alt.layer(*layers).properties(**{"width": WIDTH, "height": HEIGHT} | size)
    chart = panel.facet(facet, data=alt.NamedData("rows"), columns=columns, spacing=24)
    chart.datasets = {"rows": rows}
    wrapped = heading(title, notes, 40 if columns == 1 else 70)
    return chart.properties(title=wrapped).resolve_axis(x="independent")


def unlike(
    panels: Sequence[tuple[str, Sequence[Any], Rows]],
    title: str,
    notes: list[str],
    columns: int,
    size: tuple[int, int] = (WIDTH - 40, HEIGHT - 30),
    shared_colours: bool = False,
) -> Any:
    """Set side by side panels that each have their own title, layers and rows."""
    rows = [row | {"panel": k} for k, (_, _, own) in enumerate(panels) for row in own]
    _check_size(len(panels), len(rows))
    charts = [
        alt.layer(*layers, width=size[0], height=size[1])
        .transform_filter(f"datum.panel === {k}")
        .properties(
            title=alt.Title(
                [part for line in name.split("\n") for part in _wrap(line, 40)],
                fontSize=13,
                anchor="middle",
                offset=6,
            )
        )
        for k, (name, layers, _) in enumerate(panels)
    ]
    chart = alt.ConcatChart(concat=charts, data=alt.NamedData("rows"), columns=columns, spacing=24)
    chart.datasets = {"rows": rows}
    wrapped = heading(title, notes, 40 if columns == 1 else 70)
    colours: Any = "shared" if shared_colours else "independent"
    return chart.properties(title=wrapped).resolve_scale(color=colours)


def _check_size(panels: int, marks: int) -> None:
    for count, most, what in (panels, MOST_PANELS, "panels"), (marks, MOST_MARKS, "marks"):
        if count > most:
            cause = f"the chart has {count:,} {what}; the limit is {most:,}, so filter the cells"
            raise SpecError.at(("where",), cause)


def in_order(field: str) -> alt.EncodingSortField:
    return alt.EncodingSortField(field=field, op="min")


class Legend:
    """Names and colours for the values of an axis: shades for numbers, hues for names."""

    def __init__(self, axis: str, values: Iterable[Value | None]) -> None:
        distinct = list({hashable(value): value for value in values}.values())
        ordered = all(type(value) in (int, float) for value in distinct)
        if ordered:
            distinct.sort()
        self._names = dict(zip(map(hashable, distinct), ticks(distinct), strict=True))
        count = len(distinct)
        shades = [viridis(0.15 + 0.7 * k / max(count - 1, 1)) for k in range(count)]
        colours = shades if ordered or count > len(CATEGORIES) else CATEGORIES[:count]
        names = list(self._names.values())
        legend = alt.Legend(title=axis, symbolOpacity=1)
        self.colour = alt.Color(
            "series:N", scale={"domain": names, "range": colours}, legend=legend
        )
        self.shape = alt.Shape("series:N", scale={"domain": names}, legend=legend)

    def name(self, value: Value | None) -> str:
        return self._names[hashable(value)]


def is_wide(values: Iterable[float | None], ratio: float = 30) -> bool:
    """Whether these values call for a logarithmic scale."""
    known = [value for value in values if value is not None]
    return bool(known) and max(known) >= ratio * min(known) > 0


def number_axis(channel: Any, field: str, title: str, log: bool, **scale: Any) -> Any:
    """A quantitative axis. A logarithmic one is ruled at the powers of ten."""
    if not log:
        axis = alt.Axis(
            tickCount=5,
            labelSeparation=6,
            labelExpr="format(datum.value, abs(datum.value) < 1e6 ? ',.6~g' : '.3~e')",
        )
        return channel(f"{field}:Q", title=title, scale={"zero": False} | scale, axis=axis)
    plain = "datum.value >= 0.01 && datum.value < 1e4"
    axis = alt.Axis(
        tickCount=4,
        labelOverlap="greedy",
        labelSeparation=6,
        labelExpr=f"datum.label && replace(format(datum.value, {plain} ? '~g' : '~e'), '+', '')",
    )
    return channel(f"{field}:Q", title=title, scale={"type": "log"} | scale, axis=axis)


def rate_axis(field: str, title: str) -> alt.Y:
    axis = alt.Axis(format=".0%", tickCount=5)
    return alt.Y(f"{field}:Q", title=title, scale={"domain": [0, 1]}, axis=axis)


def parameter_axis(name: str, values: list[float]) -> alt.X:
    steps = [b - a for a, b in itertools.pairwise(values)]
    log = is_wide(values, ratio=4) and max(steps) > 1.5 * min(steps)
    axis = number_axis(alt.X, "x", name, log, nice=False, padding=12)
    if len(values) > 10:
        return axis
    return axis.axis(values=values, labelExpr="format(datum.value, '.3~g')", labelOverlap="greedy")


def label_axis(name: str) -> alt.X:
    return alt.X("x:O", title=name, sort=in_order("column"), axis=alt.Axis(labelAngle=-30))


def at(**places: Any) -> dict[str, Any]:
    """Return a mark's fields for `setting_axis`. Vega would read names among numbers as numbers."""
    return {side + "_name" * isinstance(place, str): place for side, place in places.items()}


def setting_axis(
    channel: Any, field: str, name: str, values: Sequence[Any], log: bool | None = None
) -> Any:
    """An axis of names, or of numbers: logarithmic if most lie in the lower part of their range."""
    if not values or isinstance(values[0], str):
        slant = -30 if channel is alt.X else 0
        return channel(
            f"{field}_name:O", title=name, sort=in_order("column"), axis=alt.Axis(labelAngle=slant)
        )
    distinct = sorted(set(values))
    skewed = distinct[len(distinct) // 4] - distinct[0] < 0.17 * (distinct[-1] - distinct[0])
    log = log or (is_wide(distinct, ratio=4) and skewed) or is_wide(distinct, ratio=50)
    axis = number_axis(channel, field, name, log, nice=False, padding=10)
    if len(distinct) > 10:
        return axis
    return axis.axis(
        values=distinct, labelExpr="format(datum.value, ',.4~g')", labelOverlap="greedy"
    )


def raise_to_floor(rows: Rows, names: Iterable[str]) -> None:
    for row, name in itertools.product(rows, names):
        if row[name] is not None:
            row[name] = max(row[name], FLOOR)
