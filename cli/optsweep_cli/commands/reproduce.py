"""Reproduce the experiments of the two source works, and the comparisons of methods."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from optsweep_cli.attending import attended, follow
from optsweep_cli.connection import connected, settings_with
from optsweep_cli.terminal import print_table, say


def reproduce(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME", help="An experiment, or thesis, slides, atlas, rivals or all."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("reproduced"),
    quick: Annotated[bool, typer.Option("--quick", help="Use a few, short runs.")] = False,
    format: Annotated[Literal["png", "svg", "pdf"], typer.Option(help="Of the figures.")] = "png",
) -> None:
    """Rerun an experiment of the thesis or the slides, or a comparison of methods.

    It writes the figures, the spec, and a table of claims beside the results. With no name, it
    lists the experiments.
    """
    from optsweep.reproductions import experiments, report, select, spec_of

    if name is None:
        rows = [(each, str(spec_of(each).name), str(path)) for each, path in experiments().items()]
        print_table(("name", "experiment", "spec"), rows)
        return
    specs = {experiment: spec_of(experiment, quick) for experiment in select(name)}
    out.mkdir(parents=True, exist_ok=True)
    with connected(settings_with()) as client:
        for experiment, spec in specs.items():
            with attended(partial(client.submit, spec)) as sweep:
                follow(client, sweep)
            claims = report.write(experiment, sweep, out, format)
            rows = [(claim.verdict, claim.source, claim.result) for claim in claims]
            print_table(("verdict", "claim", "here"), rows)
            say(f"Wrote {out / experiment}.md")
    if quick:
        say("So few runs settle only the plainest claims. Leave out --quick for the verdicts.")
