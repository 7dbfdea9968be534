"""Commands that show the runs of one cell."""

import json
from typing import Annotated

import typer

from optsweep.analysis.choices import Outcome
from optsweep_cli.commands.results import show
from optsweep_cli.commands.results_options import (
    Cell,
    Distance,
    Gap,
    Index,
    Json,
    Judge,
    Norm,
    Plot,
    Value,
    Weight,
    Where,
    asked,
)
from optsweep_cli.connection import reading
from optsweep_cli.terminal import SweepId


def runs(
    context: typer.Context,
    sweep: SweepId,
    cell: Cell = None,
    where: Where = None,
    outcome: Annotated[Outcome | None, typer.Option(help="Keep only these runs.")] = None,
    limit: Annotated[int, typer.Option(help="The most runs to list.")] = 20,
    offset: Annotated[int, typer.Option(help="The runs to skip.")] = 0,
    distance: Distance = None,
    gap: Gap = None,
    value: Value = None,
    judge: Judge = None,
    norm: Norm = None,
    gradient_weight: Weight = None,
    as_json: Json = False,
) -> None:
    """List the runs of a cell."""
    with reading() as client:
        page = client.sweep(sweep).run_page(**asked(context))
    if as_json:
        print(json.dumps(page))
    else:
        from optsweep_cli.commands.results_tables import print_runs

        print_runs(page["items"], page["total"])


def trajectory(
    context: typer.Context,
    sweep: SweepId,
    cell: Cell = None,
    where: Where = None,
    index: Index = 0,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Print the stored checkpoints of a run."""
    with reading() as client:
        run = client.sweep(sweep).run(**asked(context))
    show(run, as_json, plot)


def replay(
    context: typer.Context,
    sweep: SweepId,
    cell: Cell = None,
    where: Where = None,
    index: Index = 0,
    coordinates: Annotated[
        int | None, typer.Option(help="Keep only the first few coordinates in the JSON.")
    ] = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Compute a run again, check it against what was stored, and draw its paths."""
    query = asked(context)
    if not as_json:
        query["coordinates"] = 2
    with reading() as client:
        replayed = client.sweep(sweep).replay(**query)
    show(replayed, as_json, plot)


COMMANDS = [runs, trajectory, replay]
