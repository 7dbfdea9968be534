"""Test a plug-in before a sweep depends on it."""

from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from optsweep.core import limits
from optsweep_cli.terminal import printable


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A plug-in, in Python.")],
    m: Annotated[
        int, typer.Option("--m", "-m", min=1, max=limits.DIMENSION, help="The dimension to try.")
    ] = 3,
) -> None:
    """Test a plug-in's shapes, gradient and batch invariance."""
    from optsweep.check import findings

    failed = False
    for subject, test, fault in findings(file, m):
        print(f"{'FAIL' if fault else 'ok':4}  {subject}: {test}", flush=True)
        if fault:
            print(indent(printable(fault), " " * 6), flush=True)
            failed = True
    raise typer.Exit(int(failed))
