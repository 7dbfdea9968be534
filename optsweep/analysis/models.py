"""The answers. As in their JSON, a figure that is infinite or undefined is None."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from optsweep.analysis.choices import Judge, Metric, Quantity
from optsweep.client.schemas import Page, Schema
from optsweep.core.cell import Value

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd
    import xarray as xr

Figure = float | None
Axes = dict[str, Value | None]
#: Why a square of a grid has no number: the sweep has no such cell, none of its runs is in yet,
#: its code raised, the stated minimum is wrong, or the figure is infinite or undefined.
Blank = Literal["absent", "missing", "error", "withheld", "infinite", "undefined"]


def finite(number: float) -> Figure:
    return float(number) if math.isfinite(number) else None


class Drawable(Schema):
    """An answer that has a chart, and shows it when it is the result of a notebook's cell."""

    def plot(self, **options: Any) -> "alt.TopLevelMixin":
        """Return the Altair chart. Charts with panels take `columns`."""
        from optsweep.charts import draw

        return draw(self, **options)

    def save(self, path: str | Path, **options: Any) -> None:
        """Save the chart as PNG, SVG, PDF or Vega-Lite JSON, by the file's suffix."""
        from optsweep.charts.pictures import save

        save(self.plot(**options), path)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the numbers behind the chart, one to a row."""
        from optsweep.analysis.frames import frame

        return frame(self)

    def _repr_svg_(self) -> str:
        from optsweep.charts.pictures import render, vega_lite

        return render(vega_lite(self.plot()), "svg").decode()


class CellRow(Schema):
    id: str
    method: str
    function: str
    method_label: str
    function_label: str
    m: int
    N: int | None
    steps: int
    params: dict[str, Value]
    axes: dict[str, Value]
    """The cell's place in the sweep."""
    runs: int
    """The runs that the figures are over."""
    runs_total: int
    criterion: str
    """What counts as a success, in words."""
    successes: int | None
    success_rate: Figure
    ci_low: Figure
    ci_high: Figure
    diverged: int
    ert: Figure
    """Null if no run reached the target, or there is none."""
    ert_target: Figure
    ert_target_kind: str | None
    """Whether the target is a `gap` or a `value`."""
    ert_reached: int
    gradient_weight: float
    mean_steps: Figure
    mean_evaluations: Figure
    mean_gradients: Figure
    cpu_seconds: float
    """Of all the runs together."""
    tuned: list[str]
    """The axes along which this cell was the best, on runs other than those reported."""
    error: str | None
    withheld: str | None
    """Why the figures that rest on the stated minimum are null."""


class CellPage(Page[CellRow]):
    notes: list[str]
    """What a reader must know to interpret these cells."""


class RunRow(Schema):
    index: int
    success: bool | None
    """Null if it is withheld."""
    criterion: str
    diverged: bool
    final_value: Figure
    final_gap: Figure
    final_distance: Figure
    nearest_distance: Figure
    """Of the last particles, where `final_distance` is of the returned point."""
    final_x: list[Figure]
    best_value: Figure
    steps: int
    evaluations: int
    gradients: int
    cpu_seconds: float
    runtime: Figure
    """The cost at which the run reached the target of its cell's ERT, if it did."""


class Checkpoint(Schema):
    step: int
    evaluations: int
    gradients: int
    value: Figure
    best_value: Figure
    distance: Figure
    ess: Figure
    x: list[Figure]


class Run(RunRow, Drawable):
    title: str
    settings: str
    trajectory: list[Checkpoint]


class Replay(Drawable):
    """A run computed again, with every step and point."""

    title: str
    settings: str
    index: int
    exact: bool
    """Whether every stored number, CPU time apart, came out the same to the last bit."""
    difference: Figure
    """The largest absolute difference from the stored values, distances and positions."""
    differs_in: list[str]
    changed: list[str]
    """The method, the function or the engine, if it has changed since the run was stored."""
    stored_by: str
    """The version and kind of CPU that computed the stored run."""
    replayed_by: str
    x: list[list[list[Figure]]]
    """By step, point and coordinate."""
    values: list[list[Figure]]
    """By step and point."""
    surface: "Surface"

    def __repr_args__(self) -> Any:
        return [pair for pair in super().__repr_args__() if not isinstance(pair[1], list | Surface)]


class Surface(Schema):
    """The run's own instance of the function, around its paths.

    Above two dimensions it is the slice through the minimizer, or else through the run's end.
    """

    x: list[float]
    y: list[float]
    """Empty in one dimension."""
    values: list[list[Figure]]
    """A row for each `y`."""
    minimizer: list[float] | None
    sliced: bool


class View(Drawable):
    """A view of many cells, with what a reader must know to interpret it."""

    title: str
    notes: list[str]
    criterion: dict[str, float]
    """The limits, if all cells have the same."""
    judge: Judge
    gradient_weight: float | Literal["m"]
    tuned: list[str]

    def __repr__(self) -> str:
        return "\n".join([self.title, *self.notes, repr(self.to_pandas())])

    def __str__(self) -> str:
        return repr(self)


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
    blank: Blank | None
    chosen: Axes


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
    blank: list[list[Blank | None]]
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


class Grid(View):
    x: str
    y: str
    metric: Metric
    ert_target: Figure
    """If all cells have the same."""
    panels: list[Panel]

    def to_xarray(self) -> "xr.DataArray":
        """Return a labelled array with a dimension for each axis that varies."""
        from optsweep.analysis.frames import labelled

        return labelled(self)


class Curves(Grid):
    """A grid that is drawn as a curve against `x` for each `y`."""


class Series(Schema):
    panel: str
    label: Value | None
    """The value of the axis `by`."""
    axes: Axes
    cells: list[str]
    runs: int
    cost: list[float]


class EcdfSeries(Series):
    share: list[float]
    """Of the (run, target) pairs, those reached within each `cost`."""


class Ecdf(View):
    by: str
    targets: list[float]
    simulated_restarts: bool = False
    series: list[EcdfSeries]


class ConvergenceSeries(Series):
    q10: list[Figure]
    q25: list[Figure]
    median: list[Figure]
    q75: list[Figure]
    q90: list[Figure]


class Convergence(View):
    by: str
    quantity: Quantity
    series: list[ConvergenceSeries]


class Pair(Schema):
    """Two cells on the runs that both have, which met the same instances and starts."""

    panel: str
    axes: Axes
    first: Value | None
    second: Value | None
    first_cell: str
    second_cell: str
    runs: int
    first_rate: float
    second_rate: float
    only_first: int
    only_second: int
    difference: float
    ci_low: float
    ci_high: float
    p_value: float
    """McNemar's exact test."""
    p_holm: float
    """Adjusted for all the pairs of this comparison."""
    significant: bool


class Comparison(View):
    by: str
    pairs: list[Pair]
