"""Commands that show a sweep's cells. None needs a running server."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from optsweep.core.errors import OptsweepError
from optsweep_cli.commands.results_options import (
    BestOver,
    By,
    Distance,
    Gap,
    Json,
    Judge,
    Metric,
    Norm,
    Plot,
    Quantity,
    Value,
    Weight,
    Where,
    X,
    Y,
    asked,
)
from optsweep_cli.connection import reading
from optsweep_cli.terminal import SweepId, say

if TYPE_CHECKING:
    from optsweep.analysis.models import Drawable
    from optsweep.client.results import Results


def grid(
    context: typer.Context,
    sweep: SweepId,
    x: X = None,
    y: Y = None,
    metric: Metric = "success_rate",
    where: Where = None,
    best_over: BestOver = None,
    distance: Distance = None,
    gap: Gap = None,
    value: Value = None,
    judge: Judge = None,
    norm: Norm = None,
    gradient_weight: Weight = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Show each interval.")] = False,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Print a metric over two axes, with a panel for each combination of the others."""
    with reading() as client:
        view = client.sweep(sweep).grid(**asked(context, "intervals"))
    show(view, as_json, plot, intervals=intervals)


def cells(
    context: typer.Context,
    sweep: SweepId,
    where: Where = None,
    best_over: BestOver = None,
    distance: Distance = None,
    gap: Gap = None,
    value: Value = None,
    judge: Judge = None,
    norm: Norm = None,
    gradient_weight: Weight = None,
    as_json: Json = False,
) -> None:
    """List the cells, with their success rates and expected running times."""
    with reading() as client:
        records = client.sweep(sweep).cell_records(**asked(context))
    if as_json:
        print(json.dumps(records))
    else:
        from optsweep_cli.commands.results_tables import print_cells

        print_cells(records)


def compare(
    context: typer.Context,
    sweep: SweepId,
    by: By = None,
    where: Where = None,
    best_over: BestOver = None,
    distance: Distance = None,
    gap: Gap = None,
    value: Value = None,
    judge: Judge = None,
    norm: Norm = None,
    gradient_weight: Weight = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Test which differences in success between methods are real, on paired runs."""
    with reading() as client:
        view = client.sweep(sweep).compare(**asked(context))
    show(view, as_json, plot)


def ecdf(
    context: typer.Context,
    sweep: SweepId,
    by: By = None,
    where: Where = None,
    best_over: BestOver = None,
    gap: Annotated[float | None, typer.Option(help="Count this target alone.")] = None,
    gradient_weight: Weight = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Print the cost of reaching a share of the targets: the runtime distribution."""
    with reading() as client:
        view = client.sweep(sweep).ecdf(**asked(context))
    show(view, as_json, plot)


def convergence(
    context: typer.Context,
    sweep: SweepId,
    by: By = None,
    quantity: Quantity = "best_gap",
    where: Where = None,
    best_over: BestOver = None,
    distance: Distance = None,
    gap: Gap = None,
    value: Value = None,
    judge: Judge = None,
    norm: Norm = None,
    gradient_weight: Weight = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Print where runs end, by quantile. The chart and the JSON hold the whole curves."""
    with reading() as client:
        view = client.sweep(sweep).convergence(**asked(context))
    show(view, as_json, plot)


def show(answer: "Drawable", as_json: bool, plot: Path | None, **options: Any) -> None:
    """Print an answer, and save its chart if asked to."""
    check_plot(plot)
    if as_json:
        print(answer.model_dump_json())
    else:
        # Rich is slow to import, and `--help` must not wait for it.
        from optsweep_cli.commands.results_tables import PRINTERS

        PRINTERS[type(answer)](answer, **options)
    if plot:
        save(answer, plot)


def save(answer: "Drawable", path: Path, **options: Any) -> None:
    answer.save(path, **options)
    say(f"Saved {path}")


def check_plot(path: Path | None) -> None:
    """Refuse a chart that could not be saved, before any work is done for it."""
    if path is not None:
        from optsweep.charts.pictures import format_of

        format_of(path)
        check_folder(path)


def check_folder(path: Path) -> None:
    if path.is_dir():
        raise OptsweepError(f"cannot save {path}: it is a folder")
    if not path.parent.is_dir():
        raise OptsweepError(f"cannot save {path}: there is no folder {path.parent}")


def report(sweep: "Results", as_json: bool, plot: Path | None) -> None:
    """Show a sweep that has ended."""
    if as_json:
        print(json.dumps(sweep.cell_records()))
    else:
        show(sweep.grid(), as_json=False, plot=None)
    if plot:
        save(sweep.grid(), plot)


COMMANDS = [grid, cells, compare, ecdf, convergence]
