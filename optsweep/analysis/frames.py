"""Answers as pandas and xarray objects. What is infinite is `inf` here, and undefined is NaN."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from optsweep.analysis.layout import hashable
from optsweep.analysis.models import (
    CellRow,
    Comparison,
    Convergence,
    Drawable,
    Ecdf,
    Grid,
    Replay,
    Run,
    RunRow,
)

if TYPE_CHECKING:
    import xarray as xr


def beside(row: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """Put parameters after a row's own columns, renaming any that would hide one."""
    return {**row, **{f"param_{n}" if n in row else n: value for n, value in params.items()}}


def _table(rows: Iterable[Mapping[str, Any]], figures: Iterable[str]) -> pd.DataFrame:
    """A column that is all null must still be a column of numbers."""
    table = pd.DataFrame(list(rows))
    return table.astype({name: float for name in figures if name in table})


def _figures(model: type[CellRow | RunRow]) -> list[str]:
    return [name for name, field in model.model_fields.items() if field.annotation == float | None]


def cells_frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Return cells with a column for each parameter, besides the mapping `params`."""
    table = _table((beside(row, row["params"]) for row in rows), _figures(CellRow))
    never = (table["runs"] > 0) & table["ert_target"].notna() & (table["ert_reached"] == 0)
    return table.assign(ert=table["ert"].mask(never, math.inf), N=table["N"].astype("Int64"))


def runs_frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return _table(rows, _figures(RunRow)).reindex(columns=list(RunRow.model_fields))


def frame(answer: Drawable) -> pd.DataFrame:
    match answer:
        case Grid():
            rows = [beside(figures, axes) for axes, figures in _points(answer)]
            table = _table(rows, [answer.metric, "ci_low", "ci_high"])
            return table[[*table.columns[6:], *table.columns[:6]]]
        case Ecdf() | Convergence():
            parts = []
            for series in answer.series:
                numbers = series.model_dump(exclude={"panel", "label", "axes", "cells", "runs"})
                axes = {name: hashable(value) for name, value in series.axes.items()}
                part = pd.DataFrame(numbers, dtype=float)
                parts.append(part.assign(**beside(dict(part), axes), runs=series.runs))
            return pd.concat(parts, ignore_index=True)
        case Comparison():
            pairs = (beside(pair.model_dump(exclude={"axes"}), pair.axes) for pair in answer.pairs)
            return _table(pairs, [])
        case Run():
            points = (
                point.model_dump(exclude={"x"}) | {f"x{k}": x for k, x in enumerate(point.x)}
                for point in answer.trajectory
            )
            return _table(points, ["value", "best_value", "distance", "ess"])
        case Replay():
            x = np.array(answer.x, float)
            step, point = np.indices(x.shape[:2]).reshape(2, -1)
            values = np.array(answer.values, float).ravel()
            coordinates = {f"x{k}": x[..., k].ravel() for k in range(x.shape[2])}
            return pd.DataFrame({"step": step, "point": point, "value": values, **coordinates})
    raise TypeError(f"{type(answer).__name__} has no table")


def _points(grid: Grid) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Return the axes and the figures of each cell in a grid."""
    points = []
    for panel in grid.panels:
        for square in panel.squares():
            if square.blank == "absent":
                continue
            axes = panel.fixed | {grid.y: square.y, grid.x: square.x} | square.chosen
            figures = {grid.metric: square.value, "ci_low": square.low, "ci_high": square.high}
            counts = {"runs": square.runs, "successes": square.successes, "cell": square.cell}
            points.append((axes, figures | counts))
    return points


def labelled(grid: Grid) -> "xr.DataArray":
    """Stack the panels along each axis that tells them apart, and attach intervals and counts."""
    import xarray as xr

    places = [panel.place for panel in grid.panels]
    names = dict.fromkeys(name for place in places for name in place)
    outer = [name for name in names if len({hashable(place.get(name)) for place in places}) > 1]
    points = [
        ([*map(panel.place.get, outer), square.y, square.x], square)
        for panel in grid.panels
        for square in panel.squares()
    ]
    labels = zip(*(map(hashable, place) for place, _ in points), strict=True)
    codes, coordinates = zip(*map(_factorize, labels), strict=True)
    dims = [*outer, grid.y, grid.x]

    def spread(numbers: list[Any], fill: float) -> np.ndarray:
        array = np.full([len(values) for values in coordinates], fill)
        array[codes] = numbers
        return array

    found = [square for _, square in points]
    extras = {
        "ci_low": (dims, spread([one.low for one in found], math.nan)),
        "ci_high": (dims, spread([one.high for one in found], math.nan)),
        "runs": (dims, spread([one.runs for one in found], 0)),
    }
    return xr.DataArray(
        spread([one.value for one in found], math.nan),
        coords=extras | dict(zip(dims, coordinates, strict=True)),
        dims=dims,
        name=grid.metric,
        attrs={"long_name": grid.title, "notes": "; ".join(grid.notes)},
    )


def _factorize(labels: tuple[Any, ...]) -> tuple[list[int], list[Any]]:
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    return [codes[label] for label in labels], list(codes)
