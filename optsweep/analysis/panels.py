"""A metric over two axes, as matrices."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from optsweep.analysis import labels
from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.layout import PanelCells, arrange, axis_values, hashable, labels_of
from optsweep.analysis.metrics import Measure, Metric
from optsweep.analysis.selection import Selection
from optsweep.core.cell import Axes, Value
from optsweep.core.errors import SpecError
from optsweep.core.schema import Figure, Schema, finite

#: Axes that share few values can span far more squares than there are cells.
MOST_SQUARES = 1_000_000


class Square(NamedTuple):
    """One place of a panel. Unlike in JSON, an infinite figure is `inf`."""

    row: int
    column: int
    x: Value | None
    y: Value | None
    value: Figure
    low: Figure
    high: Figure
    runs: int
    successes: int | None
    cell: str | None
    blank: labels.Blank | None
    chosen: Axes

    def text(self, metric: Metric, digits: int | None = None) -> str:
        """Write the figure, or why there is none."""
        if self.blank or self.value is None:
            return labels.BLANKS[self.blank or "undefined"]
        return (labels.percent if metric.rate else labels.figure)(self.value, digits)

    def interval(self, metric: Metric, digits: int | None = None) -> str:
        if self.low is None or self.high is None:
            return ""
        return (labels.rate_interval if metric.rate else labels.interval)(
            self.low, self.high, digits
        )


class Panel(Schema):
    """Matrices with a row for each `y` and a column for each `x`.

    An axis value is null for a method that has no such axis.
    """

    title: str
    place: Axes
    """The axes that tell this panel from the others."""
    fixed: Axes
    """The axes on which all the panel's cells agree."""
    x: list[Value | None]
    y: list[Value | None]
    values: list[list[Figure]]
    ci_low: list[list[Figure]]
    ci_high: list[list[Figure]]
    runs: list[list[int]]
    successes: list[list[int | None]]
    diverged: list[list[int]]
    cells: list[list[str | None]]
    blank: list[list[labels.Blank | None]]
    chosen: list[list[Axes]] | None = None
    """Under `best_over`, the values that won."""

    def squares(self) -> Iterator[Square]:
        """Yield the panel's places, row by row."""
        for i, y in enumerate(self.y):
            for j, x in enumerate(self.x):
                blank, low, high = self.blank[i][j], self.ci_low[i][j], self.ci_high[i][j]
                value = math.inf if blank == "infinite" else self.values[i][j]
                high = math.inf if high is None and low is not None else high
                counts = self.runs[i][j], self.successes[i][j], self.cells[i][j]
                chosen = self.chosen[i][j] if self.chosen else {}
                yield Square(i, j, x, y, value, low, high, *counts, blank, chosen)


def panels(
    selection: Selection, metric: Metric, measured: dict[str, Measure], x: str, y: str
) -> list[Panel]:
    """Return one panel for each combination of the other axes."""
    names = {axis: labels_of(selection, axis) for axis in (x, y)}
    frames = [
        (group, axis_values(group.members, x, names[x]), axis_values(group.members, y, names[y]))
        for group in arrange(selection, (x, y))
    ]
    if (squares := sum(len(xs) * len(ys) for _, xs, ys in frames)) > MOST_SQUARES:
        cause = f"the grid has {squares:,} squares; the limit is {MOST_SQUARES:,}"
        raise SpecError.at(("x",), cause)
    found = []
    for group, xs, ys in frames:
        places = _places(group, x, y)
        rows = [[places.get((hashable(a), hashable(b))) for a in xs] for b in ys]
        fixed = {name: value for name, value in group.fixed.items() if name not in (x, y)}
        matrices = _matrices(rows, measured, selection, metric)
        found.append(
            Panel(title=group.title, place=group.place, fixed=fixed, x=xs, y=ys, **matrices)
        )
    return found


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


def _blank(metric: Metric, member: CellResult | None, found: Measure) -> labels.Blank | None:
    if math.isfinite(found.value):
        return None
    if member is None:
        return "absent"
    if not found.runs:
        return "error" if member.error else "missing"
    if metric.withheld(member):
        return "withheld"
    return "undefined" if math.isnan(found.value) else "infinite"
