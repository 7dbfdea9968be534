"""A replayed run over its function: paths over contours, or points on a landscape if m = 1.

Both charts have a parameter `step`, with a slider, which starts at the run's end. To play the
run, set it to each of `usermeta.steps` in turn.
"""

import json
from typing import Any

import altair as alt
import contourpy
import numpy as np
from numpy.typing import NDArray

from optsweep.analysis.labels import figure
from optsweep.analysis.surface import Surface
from optsweep.charts.colours import CATEGORIES
from optsweep.charts.style import heading, number_axis
from optsweep.core.schema import finite

SIZE = 420
LEVELS = 10
MOST_FRAMES = 200
MOST_POINTS = 64
PATH = CATEGORIES[1]
MARKERS = {
    "start": ("circle", "black"),
    "position": ("circle", PATH),
    "minimizer": ("cross", "#f0e442"),
}


def motion(
    kept: list[int],
    points: list,
    values: list,
    surface: Surface,
    title: str,
    notes: list[str],
    shown: int | None,
    size: int,
) -> Any:
    """Draw points and their values, which are by `kept` step and by point."""
    # Runs move most at first, so the early frames lie closer together.
    frames = np.unique(np.rint((len(kept) - 1) * np.linspace(0, 1, MOST_FRAMES) ** 1.5)).astype(int)
    x, heights = (
        np.array([each[k][:MOST_POINTS] for k in frames], float) for each in (points, values)
    )
    steps, last, flat, notes = np.take(kept, frames), kept[-1], not surface.y, list(notes)
    horizontal, vertical = x[..., 0], heights if flat else x[..., 1]
    position = _landscape_axes(surface) if flat else plane_axes(surface)
    ranges = [surface.x, _heights(surface) if flat else surface.y]
    horizontal, vertical = _reined_in(np.stack([horizontal, vertical]), ranges)
    rows = [
        {"point": point, "step": step, "until": until, "x": _pixel_safe(a), "y": _pixel_safe(b)}
        for step, until, xs, ys in zip(
            steps.tolist(), [*steps[1:].tolist(), last + 1], horizontal, vertical, strict=True
        )
        for point, (a, b) in enumerate(zip(xs, ys, strict=True))
    ]

    moving = alt.Chart(alt.NamedData("moves")).encode(**position)
    past = moving.transform_filter("datum.step <= step")
    if flat:
        trail = past.mark_circle(color=PATH, size=18, opacity=0.35, clip=True)
    else:
        thickness = 2 if x.shape[1] == 1 else 1.2
        line = past.mark_line(color=PATH, strokeWidth=thickness, opacity=0.8, clip=True)
        trail = line.encode(detail="point:N", order="step:Q")
    layers = [
        landscape(surface) if flat else contours(surface, size),
        trail,
        _marker(moving.transform_filter("datum.step == 0"), "start", 22),
        *(_marker(chart.encode(**position), "minimizer", 150) for chart in _minimizer(surface)),
        _marker(
            moving.transform_filter("datum.step <= step && step < datum.until"), "position", 50
        ),
    ]
    if surface.sliced:
        through = "the run's end" if surface.minimizer is None else "the minimizer"
        notes.append(f"The first two coordinates, over the slice through {through}")
    if len(points[0]) > MOST_POINTS:
        notes.append(f"The first {MOST_POINTS} of {len(points[0]):,} points")
    slider = alt.binding_range(min=0, max=last, step=1, name="Step ")
    if shown is not None and shown < last:
        notes.append(f"At step {shown:,} of {last:,}")
    chart = alt.layer(*layers, title=heading(title, notes, width=size * 76 // SIZE - 20))
    chart = chart.add_params(
        alt.param(name="step", value=last if shown is None else min(shown, last), bind=slider)
    )
    chart = chart.properties(width=size, height=size * 2 // 3 if flat else size)
    chart.datasets, chart.usermeta = {"moves": rows}, {"steps": steps.tolist()}
    return chart


def _reined_in(points: NDArray[np.float64], ranges: list[list[float]]) -> NDArray[np.float64]:
    """Pull escaping points in along their direction, to where a browser can still draw a line."""
    low, high = np.array([(values[0], values[-1]) for values in ranges]).T[..., None, None]
    with np.errstate(all="ignore"):
        widths_away = np.abs((points - low) / (high - low)).max(axis=0)
        return low + (points - low) / np.maximum(widths_away / 100, 1)


def _pixel_safe(number: float) -> float | None:
    """Six digits place a point to well within a pixel, in a third of the text."""
    return finite(float(f"{number:.6g}"))


def _marker(chart: alt.Chart, kind: str, size: int) -> alt.Chart:
    shapes, fills = zip(*MARKERS.values(), strict=True)
    legend = alt.Legend(title=None, orient="bottom", direction="vertical")
    points = chart.mark_point(size=size, stroke="black", strokeWidth=0.8, opacity=1, clip=True)
    return points.transform_calculate(kind=repr(kind)).encode(
        shape=alt.Shape("kind:N", scale={"domain": [*MARKERS], "range": [*shapes]}, legend=legend),
        fill=alt.Fill("kind:N", scale={"domain": [*MARKERS], "range": [*fills]}, legend=legend),
    )


def _minimizer(surface: Surface) -> list[alt.Chart]:
    if surface.minimizer is None:
        return []
    x, *others = surface.minimizer
    heights = np.array(surface.values[0], float)
    y = others[0] if others else finite(float(np.interp(x, surface.x, heights)))
    return [alt.Chart({"values": [{"x": x, "y": y}]})]


def _span(channel: Any, field: str, title: str, values: list[float]) -> Any:
    return number_axis(channel, field, title, False, domain=[values[0], values[-1]], nice=False)


def plane_axes(surface: Surface) -> dict[str, Any]:
    """Return the encodings that put fields `x` and `y` over `contours`, in a chart of `SIZE`."""
    return {"x": _span(alt.X, "x", "x[0]", surface.x), "y": _span(alt.Y, "y", "x[1]", surface.y)}


def _heights(surface: Surface) -> list[float]:
    heights = [value for value in surface.values[0] if value is not None] or [0.0]
    margin = 0.05 * (max(heights) - min(heights)) or 1.0
    return [min(heights) - margin, max(heights) + margin]


def _landscape_axes(surface: Surface) -> dict[str, Any]:
    heights = _heights(surface)
    return {"x": _span(alt.X, "x", "x", surface.x), "y": _span(alt.Y, "y", "f(x)", heights)}


def landscape(surface: Surface) -> alt.Chart:
    """Draw a function of one coordinate."""
    rows = [{"x": x, "y": y} for x, y in zip(surface.x, surface.values[0], strict=True)]
    line = alt.Chart({"values": rows}).mark_line(color=CATEGORIES[0], strokeWidth=1.5)
    return line.encode(**_landscape_axes(surface))


def contours(surface: Surface, size: int = SIZE) -> alt.Chart:
    """Draw filled contours, darker where the function is lower, in a chart of this size."""
    values = np.ma.masked_invalid(np.array(surface.values, float))
    known = values.compressed() if values.count() else np.zeros(1)
    # Levels that enclose ever less of the area resolve the valleys of a function of any scale.
    levels = np.unique(np.quantile(known, np.linspace(0, 1, LEVELS + 1)[1:] ** 2, method="lower"))
    pixels = np.linspace(0, size, len(surface.x))
    tracer = contourpy.contour_generator(
        pixels, pixels[::-1], values, fill_type="ChunkCombinedOffset"
    )
    names = {f"≤ {figure(level)}": level for level in levels[::-1]}
    features = [
        {"type": "Feature", "level": name, "geometry": _polygon(*tracer.filled(-np.inf, level))}
        for name, level in names.items()
    ]
    scale = alt.Scale(domain=list(names), scheme=alt.SchemeParams("blues", extent=[0.0, 0.85]))
    place: dict[str, Any] = (
        {"orient": "bottom", "columns": 2 if size < 300 else 4} if size < SIZE else {}
    )
    legend = alt.Legend(symbolType="square", **place)
    return (
        alt.Chart(
            alt.InlineData(
                values=json.dumps(features, separators=(",", ":")), format={"type": "json"}
            )
        )
        .mark_geoshape(clip=True, stroke="#ffffff", strokeWidth=0.3)
        .encode(color=alt.Color("level:O", title="f", scale=scale, legend=legend))
        .project(type="identity", scale=1, translate=[0, 0])
    )


def _polygon(points: list[NDArray | None], offsets: list[NDArray | None]) -> dict[str, Any]:
    if points[0] is None or offsets[0] is None:
        return {"type": "Polygon", "coordinates": []}
    rings = np.split(points[0].round(1), offsets[0][1:-1])
    return {"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]}
