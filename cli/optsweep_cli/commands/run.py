"""Run or submit a spec."""

import signal
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from optsweep import Client
from optsweep.client.settings import Settings
from optsweep.core.errors import OptsweepError
from optsweep.service_errors import SweepError
from optsweep_cli.attending import attended, follow
from optsweep_cli.connection import connected, has_lasting_server, reading, settings_with
from optsweep_cli.spec_file import naming, read_content
from optsweep_cli.terminal import (
    AsJson,
    Plugins,
    SpecFile,
    check_place,
    complain,
    print_table,
    printable,
    say,
)

#: The exit code of a shard whose file is written, and has cells that failed.
SAVED_WITH_FAILURES = 3


def run(
    file: SpecFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print only the list of cells.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Save its chart.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what it would take.")
    ] = False,
    plugin: Plugins = None,
    shard: Annotated[
        str | None,
        typer.Option(metavar="K/N", help="Compute only the K-th of N equal parts, into --out."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Save it as an archive.")
    ] = None,
) -> None:
    """Run a spec and print its success rates.

    It uses the server that is running, and starts one for the while if there is none.
    """
    if shard is not None and (out is None or as_json or plot or dry_run):
        raise OptsweepError("--shard needs --out FILE, and takes no --json, --plot or --dry-run")
    with naming(file):
        if shard is not None and out:
            _shard(read_content(file), plugin, shard, out)
        elif dry_run:
            _estimate(read_content(file), plugin, as_json)
        else:
            settings = settings_with(plugin)
            with connected(settings) as client:
                _run(client, _screened(read_content(file), settings), as_json, plot, out)


def _screened(spec: Any, settings: Settings) -> Any:
    """Refuse a slip without waiting for a server to start, if it takes none to know the names."""
    from optsweep import catalogue
    from optsweep.catalogue.importing import any_installed
    from optsweep.planning.names import checked

    if not (settings.plugins or has_lasting_server(settings) or any_installed()):
        checked(spec, catalogue.methods(), catalogue.functions())
    return spec


def _run(client: Client, spec: Any, as_json: bool, plot: Path | None, out: Path | None) -> None:
    # These imports pass the time while a server starts.
    from optsweep.views.grid import Grid
    from optsweep_cli.view_commands import check_file, report

    check_file(plot, Grid)
    check_place(out)
    with attended(partial(client.submit, spec)) as sweep:
        failure = None
        try:
            follow(client, sweep)
        except SweepError as error:
            failure = error
        report(sweep, as_json, plot)
        if out:
            say(f"Saved {sweep.export(out, 'archive')}")
        if failure:
            raise failure


def submit(
    file: SpecFile,
    wait: Annotated[bool, typer.Option("--wait", help="Show progress until it is done.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give a spec to the running server, and print the sweep's id."""
    with naming(file):
        spec = read_content(file)
        with Client() as client:
            sweep = client.submit(spec)
            print(sweep.info().model_dump_json() if as_json else sweep.id, flush=True)
            say("\n".join(sweep.notes))
            if wait:
                sweep.wait()


def _shard(spec: Any, plugins: list[Path] | None, shard: str, out: Path) -> None:
    from optsweep.archive.shard import Shard
    from optsweep.core import forking
    from optsweep.engine.preparing import prepare

    part = Shard.parse(shard)
    check_place(out)
    forking.have_ready(prepare)
    from optsweep.client.progress import progress_bar
    from optsweep_services.archives.shards import compute_shard

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = settings_with(plugins, remote=False)
    with progress_bar(shown=True) as show:
        summary = compute_shard(settings, spec, part, out, show)
    say(f"Saved {out}")
    if summary.cells_failed:
        complain(f"{summary.cells_failed:,} cells failed. The first was {summary.error}")
        raise typer.Exit(SAVED_WITH_FAILURES)
    if summary.status == "failed":
        raise SweepError(summary.error)


def _estimate(spec: Any, plugins: list[Path] | None, as_json: bool) -> None:
    from rich.filesize import decimal

    from optsweep.client.progress import duration

    with reading(settings_with(plugins)) as client:
        estimate = client.estimate(spec)
    if as_json:
        print(estimate.model_dump_json())
        return
    time = f"roughly {duration(estimate.cpu_seconds)} of one CPU"
    if estimate.seconds is not None:
        time += f", {duration(estimate.seconds)} on the workers there are"
    rows = {
        "cells": f"{estimate.cells:,}",
        "runs": f"{estimate.runs:,} ({estimate.runs_reused:,} stored already)",
        "time": time,
        "storage": f"at most {decimal(estimate.bytes)}",
    }
    print_table(("", ""), rows.items())
    print(printable("\n".join(estimate.notes)))
