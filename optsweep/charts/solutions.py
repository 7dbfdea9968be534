"""Where runs ended, as dots in the colour of their method, with a numbered ring at each minimum."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np

from optsweep.charts import style

#: Runs of several methods may end at one point, so each method's dots are smaller than the last's.
_LARGEST, _SMALLEST = 130, 18
_INK = "#222222"
#: About the share of an axis that a ring covers.
_RING_SHARE = 0.06


class Ring(NamedTuple):
    rank: int
    x: float
    y: float
    text: str


class Map(NamedTuple):
    """One problem. Each dot has its method and its place."""

    title: str
    across: str
    up: str
    dots: Sequence[tuple[str, float, float]]
    rings: Sequence[Ring]


def draw(
    maps: Sequence[Map], methods: Sequence[str], title: str, notes: list[str], columns: int
) -> Any:
    legend = style.Legend("method", methods)
    shrink = (_LARGEST - _SMALLEST) / max(len(methods) - 1, 2)
    sizes = {name: _SMALLEST + shrink * k for k, name in enumerate(reversed(methods))}
    panels = []
    for each in maps:
        marks: style.Rows = [
            {"series": legend.name(method), "x": x, "y": y, "size": sizes[method]}
            for method, x, y in each.dots
        ]
        marks.sort(key=lambda mark: -mark["size"])
        marks += [_ring(group) for group in _overlapping(each)]
        base = alt.Chart().encode(
            x=style.number_axis(alt.X, "x", each.across, False, nice=False, padding=28),
            y=style.number_axis(alt.Y, "y", each.up, False, nice=False, padding=28),
        )
        rings = base.transform_filter("datum.ink")
        layers = [
            base.transform_filter("datum.series")
            .mark_circle(opacity=0.8)
            .encode(color=legend.colour, size=alt.Size("size:Q", scale=None)),
            rings.mark_point(size=260, color="transparent", stroke=_INK, opacity=1).encode(
                tooltip=["Solution:N"]
            ),
            rings.mark_text(dy=-17, fontWeight="bold").encode(
                text="label:N", color=alt.Color("ink:N", scale=None)
            ),
        ]
        panels.append((each.title, layers, marks))
    return style.unlike(panels, title, notes, columns, size=(300, 260), shared_colours=True)


def _overlapping(one: Map) -> list[list[Ring]]:
    """Group the rings that would hide each other's numbers."""
    places = [(x, y) for _, x, y in one.dots] + [(ring.x, ring.y) for ring in one.rings]
    width, height = _RING_SHARE * np.ptp(places, axis=0)
    groups: list[list[Ring]] = []
    for ring in one.rings:
        for group in groups:
            if abs(ring.x - group[0].x) <= width and abs(ring.y - group[0].y) <= height:
                group.append(ring)
                break
        else:
            groups.append([ring])
    return groups


def _ring(group: Sequence[Ring]) -> dict[str, Any]:
    ranks = [ring.rank for ring in group]
    consecutive = len(ranks) > 2 and ranks[-1] - ranks[0] == len(ranks) - 1
    return {
        "x": group[0].x,
        "y": group[0].y,
        "label": f"{ranks[0]}–{ranks[-1]}" if consecutive else ", ".join(map(str, ranks)),
        "Solution": "; ".join(ring.text for ring in group),
        "ink": _INK,
    }
