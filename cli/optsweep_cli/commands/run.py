"""Run or submit a spec."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from optsweep import Client
from optsweep.core import limits
from optsweep.core.errors import OptsweepError, SpecError
from optsweep.service_errors import SweepError
from optsweep.spec.model import Spec
from optsweep.spec.reading import load_spec
from optsweep_cli.attending import attended, follow
from optsweep_cli.connection import has_server, reading, settings_with
from optsweep_cli.terminal import AsJson, Plugins, SpecFile, print_table, printable, say


def run(
    file: SpecFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print only the list of cells.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the heatmap.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what it would take.")
    ] = False,
    plugin: Plugins = None,
) -> None:
    """Run a spec and print its success rates.

    It uses the server that is running, and starts one for the while if there is none.
    """
    with _naming(file):
        spec = _read(file)
        if plot is not None:
            from optsweep.views.grid import Grid
            from optsweep_cli.commands.results import check_file

            check_file(plot, Grid)
        if dry_run:
            _estimate(spec, plugin, as_json)
            return
        with computing(spec, plugin) as client, attended(partial(client.submit, spec)) as sweep:
            from optsweep_cli.commands import results  # This passes the time while Ray starts.

            try:
                follow(client, sweep)
            except SweepError:
                results.report(sweep, as_json, plot)
                raise
            results.report(sweep, as_json, plot)


def submit(
    file: SpecFile,
    wait: Annotated[bool, typer.Option("--wait", help="Show progress until it is done.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give a spec to the running server, and print the sweep's id."""
    with _naming(file):
        spec = _read(file)

        with Client() as client:
            sweep = client.submit(spec)
            print(sweep.info().model_dump_json() if as_json else sweep.id, flush=True)
            say("\n".join(sweep.notes))
            if wait:
                sweep.wait()


def computing(spec: Any, plugins: list[Path] | None = None) -> Client:
    """A client of a server with workers. None is started for a spec that it would refuse."""
    settings = settings_with(plugins)
    if not has_server(settings):
        from optsweep import catalogue
        from optsweep.spec.checking import checked
        from optsweep.spec.plan import plan, uses_plugins

        catalogue.load(settings.plugins)
        valid = checked(spec, catalogue.methods(), catalogue.functions())
        if not uses_plugins(valid):  # Their code may be slow, and is tried by the server anyway.
            plan(valid)

    return Client() if settings.url else Client.local(plugins=settings.plugins)


def _read(file: Path) -> Any:

    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as source:
        content = load_spec(source.read(limits.SPEC_BYTES + 1))
    return content if isinstance(content, dict) else Spec.check(content)


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except SpecError as error:
        raise OptsweepError("\n".join(f"{file}: {fault}" for fault in error.faults)) from None


def _estimate(spec: Any, plugins: list[Path] | None, as_json: bool) -> None:
    from rich.filesize import decimal

    from optsweep.client.progress import duration

    with reading(settings_with(plugins)) as client:
        estimate = client.estimate(spec)
    if as_json:
        print(estimate.model_dump_json())
        return
    now = (
        ""
        if estimate.seconds is None
        else f", {duration(estimate.seconds)} on the workers there are"
    )
    rows = {
        "cells": f"{estimate.cells:,}",
        "runs": f"{estimate.runs:,} ({estimate.runs_reused:,} stored already)",
        "time": f"roughly {duration(estimate.cpu_seconds)} of one CPU{now}",
        "storage": f"at most {decimal(estimate.bytes)}",
    }
    print_table(("", ""), rows.items())
    print(printable("\n".join(estimate.notes)))


COMMANDS = [run, submit]
