"""The `optsweep` command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import optsweep
from optsweep.core.errors import OptsweepError
from optsweep_cli import index
from optsweep_cli.terminal import complain


def application(asked: str | None = None) -> typer.Typer:
    """Load only the command that is `asked` for. If there is no such, list them all by name."""
    app = typer.Typer(
        help=optsweep.__doc__,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    others = []
    for command in index.commands():
        if command.name == asked:
            app.command(command.name)(command.load())
            return app
        others.append(command)
    for command in others:
        app.command(command.name, help=command.help)(lambda: None)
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
    asked = next((word for word in sys.argv[1:] if word != "--"), None)
    try:
        application(asked)(prog_name="optsweep")
    except OptsweepError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
