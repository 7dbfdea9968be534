"""Draw a chart on Matplotlib's axes, in the coordinates of its data, from its Vega-Lite definition.

So a chart is defined once. This reads as much of that language as the views use.
"""

import json
import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, colors, patches, path, ticker
from matplotlib.axes import Axes

from optsweep.charts.colours import BLANK
from optsweep.core.errors import OptsweepError

Rows = list[dict[str, Any]]

_TESTS = {"===": operator.eq, "==": operator.eq, "<=": operator.le, "<": operator.lt}
_MARKERS = {"cross": "P", "circle": "o"}


class _Panel(NamedTuple):
    title: str
    layers: list[dict[str, Any]]
    rows: Rows


def draw(definition: dict[str, Any], where: Any) -> None:
    """`where` is one axis, or an array with one for each panel."""
    panels, axes = _panels(definition), np.ravel(where)
    if len(axes) < len(panels):
        raise OptsweepError(
            f"this chart has {len(panels)} panels; give as many axes, as from "
            f"plt.subplots(1, {len(panels)}), or filter the cells"
        )
    names = {each["name"]: each["value"] for each in definition.get("params", ())}
    for panel, ax in zip(panels, axes, strict=False):
        for layer in panel.layers:
            data = layer.get("data", {})
            rows = definition["datasets"].get(data.get("name"), data.get("values", panel.rows))
            _Layer(ax, layer, json.loads(rows) if isinstance(rows, str) else rows, names).draw()
        ax.set_title(
            panel.title or " ".join(definition["title"]["text"]),
            fontsize="medium",
            parse_math=False,
        )
        handles, labels = ax.get_legend_handles_labels()
        if entries := {label: handles[labels.index(label)] for label in labels}:
            ax.legend(entries.values(), entries, fontsize="small")


def _panels(definition: dict[str, Any]) -> list[_Panel]:
    if "concat" in definition and all("layer" in chart for chart in definition["concat"]):
        groups = _grouped(definition["datasets"]["rows"], "panel")
        charts = enumerate(definition["concat"])
        return [_Panel("\n".join(c["title"]["text"]), c["layer"], groups[k]) for k, c in charts]
    if "concat" in definition:
        shared = {key: definition[key] for key in definition.keys() & {"data"}}
        return [_Panel("", [shared | chart], []) for chart in definition["concat"]]
    if "facet" not in definition:
        return [_Panel("", definition["layer"], [])]
    groups = _grouped(definition["datasets"]["rows"], "panel")
    return [_Panel(title, definition["spec"]["layer"], rows) for title, rows in groups.items()]


def _grouped(rows: Rows, *fields: str) -> dict[Any, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[operator.itemgetter(*fields)(row) if fields else None].append(row)
    return groups


class _Layer:
    def __init__(self, ax: Axes, layer: dict[str, Any], rows: Rows, names: dict[str, Any]) -> None:
        self._ax, self._mark, self._encoding = ax, layer["mark"], layer.get("encoding", {})
        for step in layer.get("transform", ()):
            if "filter" in step:
                rows = [row for row in rows if _passes(step["filter"], row, names)]
            else:
                rows = [row | {step["as"]: step["calculate"].strip("'")} for row in rows]
        self._rows = rows
        #: For each axis of names, their places.
        self._places = {side: self._set_up(side) for side in "xy" if self._field(side)}

    def draw(self) -> None:
        if self._rows:
            getattr(self, f"_{self._mark['type']}")()

    def _field(self, channel: str) -> Any:
        return self._encoding.get(channel, {}).get("field")

    def _set_up(self, side: str) -> dict[Any, int]:
        channel = self._encoding[side]
        scale, axis = channel.get("scale", {}), getattr(self._ax, f"{side}axis")
        axis.set_label_text(channel.get("title") or "", parse_math=False)
        if channel["type"] != "quantitative":
            ordered = sorted(self._rows, key=operator.itemgetter(channel["sort"]["field"]))
            names = list(dict.fromkeys(row[channel["field"]] for row in ordered))
            if not set(names) <= set(json.loads(axis.get_gid() or "[]")):
                axis.set_gid(json.dumps(names))  # A later layer may have only some of them.
                every = -(-len(names) // 24) or 1
                angle = -channel.get("axis", {}).get("labelAngle", 0)
                style = {"parse_math": False} | (
                    {"rotation": angle, "ha": "right"} if angle else {}
                )
                axis.set_ticks(range(len(names))[::every], names[::every], **style)
                ends = (-0.5, len(names) - 0.5)[:: 1 if side == "x" else -1]
                self._ax.set(**{f"{side}lim": ends})
            return {name: place for place, name in enumerate(json.loads(axis.get_gid() or "[]"))}
        if scale.get("type") == "log":
            self._ax.set(**{f"{side}scale": "log"})
            axis.set_minor_formatter(ticker.LogFormatterSciNotation(minor_thresholds=(0, 0.4)))
        if rate := channel.get("axis", {}).get("format") == ".0%":
            axis.set_major_formatter("{x:.0%}")
        if "padding" in scale:  # In pixels, of a panel about 280 wide.
            self._ax.margins(**{side: max(scale["padding"] / 280, 0.05)})
        if "domain" in scale:
            self._ax.set(**{f"{side}lim": (-0.03, 1.03) if rate else scale["domain"]})
        return {}

    def _numbers(self, channel: str, rows: Rows) -> np.ndarray:
        values = [row.get(self._field(channel)) for row in rows]
        places = self._places.get(channel[0])
        return np.array([places[value] for value in values] if places else values, float)

    def _series(self, channel: str = "color") -> Iterator[tuple[Rows, Any, Any]]:
        """Yield the rows of each line, with its name and its colour."""
        field, scale = self._field(channel), self._encoding.get(channel, {}).get("scale") or {}
        colours = dict(zip(scale.get("domain", ()), scale.get("range", ()), strict=False))
        for rows in _grouped(self._rows, *filter(None, [field, self._field("detail")])).values():
            name = rows[0].get(field)
            label = name and name.replace("$", r"\$").lstrip("_")
            yield rows, label, colours.get(name, self._mark.get("color"))

    def _line(self) -> None:
        steps = "steps-post" if self._mark.get("interpolate") == "step-after" else "default"
        style = {"drawstyle": steps, "linewidth": 0.75 * self._mark.get("strokeWidth", 2)}
        for rows, name, colour in self._series():
            order = np.argsort(
                self._numbers("order" if self._field("order") else "x", rows), stable=True
            )
            points = (self._numbers(side, rows)[order] for side in "xy")
            self._ax.plot(*points, label=name, color=colour, **style)

    def _area(self) -> None:
        for rows, _, colour in self._series():
            x, low, high = (self._numbers(channel, rows) for channel in ("x", "y", "y2"))
            self._ax.fill_between(
                x, low, high, color=colour, alpha=self._mark["opacity"], linewidth=0
            )

    def _point(self) -> None:
        outlined, shapes = self._field("fill"), self._encoding.get("shape", {}).get("scale", {})
        shapes = dict(zip(shapes.get("domain", ()), shapes.get("range", ()), strict=False))
        for rows, name, colour in self._series("fill" if outlined else "color"):
            size = (
                self._numbers("size", rows) if self._field("size") else self._mark.get("size", 30)
            )
            self._ax.scatter(
                self._numbers("x", rows),
                self._numbers("y", rows),
                s=0.5 * size,
                marker="x" if self._mark.get("angle") else _MARKERS[shapes.get(name, "circle")],
                color="none" if colour == "transparent" else colour,
                alpha=self._mark.get("opacity"),
                edgecolors=self._mark.get("stroke"),
                label=name,
                zorder=3,
            )

    _circle = _point

    def _rule(self) -> None:
        if "datum" in self._encoding.get("x", {}):
            self._ax.axvline(self._encoding["x"]["datum"], color=self._mark["color"], linewidth=1)
            return
        along, across = "xy" if "x2" in self._encoding else "yx"
        lines = self._ax.hlines if along == "x" else self._ax.vlines
        for rows, _, colour in self._series():
            at, start, end = (self._numbers(name, rows) for name in (across, along, f"{along}2"))
            if unbounded := not self._field(f"{along}2"):
                end[:] = self._ax.get_ylim()[1]
            lines(at, start, end, colors=colour, linestyles="dotted" if unbounded else "solid")

    def _rect(self) -> None:
        fill, (across, down) = self._encoding["fill"], (len(self._places[side]) for side in "xy")
        matrix = np.full((down, across), np.nan)
        rows, columns = (self._numbers(side, self._rows).astype(int) for side in "yx")
        matrix[rows, columns] = self._numbers("fill", self._rows)
        shades = colors.LinearSegmentedColormap.from_list("", fill["scale"]["range"])
        kind = colors.LogNorm if fill["scale"]["type"] == "log" else colors.Normalize
        image = self._ax.imshow(
            matrix, shades.with_extremes(bad=BLANK), kind(*fill["scale"]["domain"]), aspect="auto"
        )
        rate = fill["legend"]["format"] == ".0%"
        label = self._encoding["tooltip"][1]["title"]
        self._ax.figure.colorbar(
            image, ax=self._ax, label=label, format="{x:.0%}" if rate else None
        )

    def _text(self) -> None:
        places = zip(*(self._numbers(side, self._rows) for side in "xy"), self._rows, strict=True)
        for x, y, row in places:
            text, ink = row[self._field("text")], row[self._field("color")]
            offset = 0, -0.75 * self._mark.get("dy", 0)
            style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small"}
            self._ax.annotate(text, (x, y), offset, textcoords="offset points", color=ink, **style)

    def _geoshape(self) -> None:
        """Contours are in pixels, and fill the plot."""
        outlines = [[np.array(ring) for ring in r["geometry"]["coordinates"]] for r in self._rows]
        size = max((ring.max() for rings in outlines for ring in rings), default=1)
        for rings, shade in zip(outlines, np.linspace(0, 0.85, len(outlines)), strict=True):
            parts = (path.Path(ring * [1, -1] / size + [0, 1], closed=True) for ring in rings)
            style = {"facecolor": colormaps["Blues"](shade), "edgecolor": "white", "linewidth": 0.3}
            outline = path.Path.make_compound_path(*parts)
            self._ax.add_artist(patches.PathPatch(outline, transform=self._ax.transAxes, **style))


def _passes(condition: str, row: dict[str, Any], names: dict[str, Any]) -> bool:
    """Conditions are `a`, or `a < b` and the like, joined by `&&`."""

    def value(word: str) -> Any:
        if word.startswith("datum."):
            return row.get(word.removeprefix("datum."))
        return names[word] if word in names else json.loads(word)

    clauses = (clause.split() for clause in condition.split("&&"))
    return all(_TESTS[c[1]](value(c[0]), value(c[2])) if c[1:] else value(c[0]) for c in clauses)
