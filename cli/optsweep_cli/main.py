"""The `optsweep` command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import optsweep
from optsweep.core.errors import OptsweepError
from optsweep_cli.commands import (
    catalogue,
    check,
    reproduce,
    results,
    results_files,
    results_runs,
    run,
    serve,
    sweeps,
)
from optsweep_cli.terminal import complain

MODULES = [
    run,
    sweeps,
    results,
    results_runs,
    results_files,
    reproduce,
    catalogue,
    check,
    serve,
]

app = typer.Typer(
    help=optsweep.__doc__,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in MODULES:
    for command in module.COMMANDS:
        app.command(command.__name__.rstrip("_"))(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"optsweep {optsweep.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    atexit.register(gc.freeze)  # Python's last search for cycles is a tenth of a short command.
    try:
        app(prog_name="optsweep")
    except OptsweepError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
