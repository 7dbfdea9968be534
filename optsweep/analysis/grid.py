"""A metric over two axes."""

import math
from functools import partial
from typing import Any, TypeVar

from optsweep.analysis import measures
from optsweep.analysis.choices import Metric
from optsweep.analysis.layout import (
    PanelCells,
    arrange,
    axis_values,
    default_axes,
    default_series,
    hashable,
    labels_of,
)
from optsweep.analysis.measures import Measure
from optsweep.analysis.models import Blank, Curves, Grid, Panel, finite
from optsweep.analysis.queries import GridQuery, Query, SeriesQuery
from optsweep.analysis.selection import CellResult, Selection
from optsweep.analysis.tuning import select
from optsweep.core.errors import SpecError

G = TypeVar("G", bound=Grid)

#: Axes that share few values can span far more squares than there are cells.
MOST_SQUARES = 1_000_000


def grid(sweep: Selection, query: GridQuery) -> Grid:
    """Return one panel for each combination of the other axes."""
    selection = _select(sweep, query)
    return _build(Grid, selection, query.metric, *default_axes(selection, query.x, query.y))


def curves(sweep: Selection, query: GridQuery) -> Curves:
    """Return a grid to draw as curves: by default, one for each method."""
    selection = _select(sweep, query)
    x = query.x or default_axes(selection, None, query.y or "method")[0]
    return _build(Curves, selection, query.metric, x, default_series(selection, query.y, x))


def scaling(sweep: Selection, query: SeriesQuery) -> Curves:
    """Return the ERT against m."""
    if query.by == "m":
        raise SpecError.at(("by",), "m is already the horizontal axis")
    shared = query.model_dump(include=set(Query.model_fields))
    return curves(sweep, GridQuery(**shared, x="m", y=query.by, metric="ert"))


def _select(sweep: Selection, query: GridQuery) -> Selection:
    for place, axis in (("x", query.x), ("y", query.y)):
        if axis is not None:
            sweep.check_axis(place, axis)
        if axis in query.best_over:
            raise SpecError.at((place,), f"{axis} cannot be both shown and tuned by best_over")
    return select(sweep, query, query.metric)


def _build(kind: type[G], selection: Selection, metric: Metric, x: str, y: str) -> G:
    measured = measures.measure(selection.sound(), metric)
    labels = {axis: labels_of(selection, axis) for axis in (x, y)}
    frames = [
        (group, axis_values(group.members, x, labels[x]), axis_values(group.members, y, labels[y]))
        for group in arrange(selection, (x, y))
    ]
    if (squares := sum(len(xs) * len(ys) for _, xs, ys in frames)) > MOST_SQUARES:
        cause = f"the grid has {squares:,} squares; the limit is {MOST_SQUARES:,}"
        raise SpecError.at(("x",), cause)
    panels = []
    for group, xs, ys in frames:
        places = _places(group, x, y)
        rows = [[places.get((hashable(a), hashable(b))) for a in xs] for b in ys]
        fixed = {name: value for name, value in group.fixed.items() if name not in (x, y)}
        matrices = _matrices(rows, measured, selection, metric)
        panels.append(
            Panel(title=group.title, place=group.place, fixed=fixed, x=xs, y=ys, **matrices)
        )
    targets = {member.target for member in selection.members} if metric == "ert" else {None}
    target = targets.pop() if len(targets) == 1 else None
    divergence = measures.divergence_note(selection.sound(), measured)
    return kind(
        title=measures.TITLES[metric],
        x=x,
        y=y,
        metric=metric,
        ert_target=target.limit if target else None,
        panels=panels,
        **selection.caption(*measures.notes(selection, metric), divergence),
    )


def _places(group: PanelCells, x: str, y: str) -> dict[Any, CellResult]:
    places: dict[Any, CellResult] = {}
    for member in group.members:
        place = hashable(member.at(x)), hashable(member.at(y))
        if places.setdefault(place, member).id != member.id:
            cause = f"two cells of {group.title} share a square; give them different labels"
            raise SpecError.at(("x",), cause)
    return places


def _matrices(
    rows: list[list[CellResult | None]],
    measured: dict[str, Measure],
    selection: Selection,
    metric: Metric,
) -> dict[str, Any]:
    found = [[measured[m.id] if m and not m.error else Measure() for m in row] for row in rows]
    chosen = [[{n: m.at(n) for n in selection.tuned} if m else {} for m in row] for row in rows]
    return {
        "values": [[finite(one.value) for one in row] for row in found],
        "ci_low": [[finite(one.low) for one in row] for row in found],
        "ci_high": [[finite(one.high) for one in row] for row in found],
        "runs": [[one.runs for one in row] for row in found],
        "successes": [
            [None if m and not m.judgeable else one.successes for m, one in zip(*pair, strict=True)]
            for pair in zip(rows, found, strict=True)
        ],
        "diverged": [[one.diverged for one in row] for row in found],
        "cells": [[member and member.id for member in row] for row in rows],
        "blank": [
            list(map(partial(_blank, metric), *pair)) for pair in zip(rows, found, strict=True)
        ],
        "chosen": chosen if selection.tuned else None,
    }


def _blank(metric: Metric, member: CellResult | None, found: Measure) -> Blank | None:
    if math.isfinite(found.value):
        return None
    if member is None:
        return "absent"
    if not found.runs:
        return "error" if member.error else "missing"
    if measures.withheld(member, metric):
        return "withheld"
    return "undefined" if math.isnan(found.value) else "infinite"
