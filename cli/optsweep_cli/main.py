"""The `optsweep` command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import optsweep
from optsweep.core.errors import OptsweepError
from optsweep_cli.commands import catalogue, check, reproduce, run, serve, sharing, slurm, sweeps
from optsweep_cli.options import with_options
from optsweep_cli.terminal import complain


def application(asked: str | None = None) -> typer.Typer:
    """The commands on results come from the views, which are too slow to load for any other."""
    app = typer.Typer(
        help=optsweep.__doc__,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    modules = run, sweeps, sharing, slurm, reproduce, catalogue, check, serve
    commands = {each.__name__.rstrip("_"): each for module in modules for each in module.COMMANDS}
    if asked not in (*commands, "--version"):
        from optsweep_cli.commands import results

        for name, (command, models) in results.commands().items():
            commands[name] = with_options(command, *models * (name == asked))
    for name, command in commands.items():
        app.command(name)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"optsweep {optsweep.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    atexit.register(gc.freeze)  # Python's last search for cycles is a tenth of a short command.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        application(*sys.argv[1:2])(prog_name="optsweep")
    except OptsweepError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
