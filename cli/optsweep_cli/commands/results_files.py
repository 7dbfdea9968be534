"""Commands that save a sweep's results as files."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from optsweep.analysis import choices
from optsweep.core.errors import OptsweepError
from optsweep_cli.commands.results import check_folder, check_plot, save
from optsweep_cli.commands.results_options import (
    BestOver,
    By,
    Distance,
    Gap,
    Judge,
    Norm,
    Value,
    Weight,
    Where,
    X,
    Y,
    asked,
)
from optsweep_cli.connection import reading
from optsweep_cli.terminal import SweepId, say

Metric = Annotated[choices.Metric | None, typer.Option(help="By default, success_rate.")]

#: The client's method for each chart, and the options that are its own.
CHARTS = {
    "heatmap": ("grid", {"x", "y", "metric"}),
    "curves": ("curves", {"x", "y", "metric"}),
    "scaling": ("scaling", {"by"}),
    "ecdf": ("ecdf", {"by"}),
    "convergence": ("convergence", {"by", "quantity"}),
    "comparison": ("compare", {"by"}),
    "paths": ("replay", {"index"}),
    "trajectory": ("run", {"index"}),
}


def plot(
    context: typer.Context,
    sweep: SweepId,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A .png, .svg or .pdf; by default KIND.png.")
    ] = None,
    kind: Annotated[
        Literal[choices.ChartKind, choices.RunChartKind],
        typer.Option(help="Paths and trajectory are of one run: choose its cell with --where."),
    ] = "heatmap",
    x: X = None,
    y: Y = None,
    metric: Metric = None,
    by: By = None,
    quantity: Annotated[choices.Quantity | None, typer.Option(help="By default, best_gap.")] = None,
    index: Annotated[int | None, typer.Option(help="Which run; by default, 0.")] = None,
    columns: Annotated[int, typer.Option(min=1, help="Panels in a row.")] = 3,
    where: Where = None,
    best_over: BestOver = None,
    distance: Distance = None,
    gap: Gap = None,
    value: Value = None,
    judge: Judge = None,
    norm: Norm = None,
    gradient_weight: Weight = None,
) -> None:
    """Save a chart, offline."""
    out = out or Path(f"{kind}.png")
    check_plot(out)
    query, (method, own) = asked(context, "out", "kind", "columns"), CHARTS[kind]
    if stray := query.keys() & {"x", "y", "metric", "by", "quantity", "index"} - own:
        raise OptsweepError(f"--{min(stray)} does not apply to --kind {kind}")
    if kind == "paths":
        query["coordinates"] = 2
    with reading() as client:
        answer = getattr(client.sweep(sweep), method)(**query)
    save(answer, out, **({} if "index" in own else {"columns": columns}))


def export(
    context: typer.Context,
    sweep: SweepId,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The file; by default, standard output.")
    ] = None,
    format: Annotated[
        choices.ExportFormat | None,
        typer.Option(help="By default the one that the file's suffix names, or csv."),
    ] = None,
    table: Annotated[
        choices.Table, typer.Option(help="What a CSV or Parquet file holds.")
    ] = "cells",
    x: X = None,
    y: Y = None,
    metric: Metric = None,
    where: Where = None,
    best_over: BestOver = None,
    distance: Distance = None,
    gap: Gap = None,
    value: Value = None,
    judge: Judge = None,
    norm: Norm = None,
    gradient_weight: Weight = None,
) -> None:
    """Export CSV, Parquet, a LaTeX table (.tex), IOHprofiler data (.zip) or an HTML report."""
    if out is not None:
        check_folder(out)
    elif format in ("parquet", "iohprofiler") and sys.stdout.isatty():
        raise OptsweepError(f"{format} is not text; name a file with --out")
    with reading() as client:
        results, query = client.sweep(sweep), asked(context, "out")
        if out is None:
            sys.stdout.buffer.writelines(results.stream(**query))
        else:
            say(f"Saved {results.export(out, **query)}")


COMMANDS = [plot, export]
