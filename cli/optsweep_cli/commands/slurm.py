"""Write a batch script."""

import re
import shlex
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from optsweep.core import limits
from optsweep.core.errors import OptsweepError
from optsweep_cli.connection import reading, settings_with
from optsweep_cli.spec_file import naming, read_content
from optsweep_cli.terminal import Plugins, SpecFile, check_place, say


def slurm(
    file: SpecFile,
    array: Annotated[
        int | None,
        typer.Option(min=1, max=limits.SHARDS, metavar="N", help="A job array of N shards."),
    ] = None,
    nodes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="One job, with a Ray cluster of N nodes.")
    ] = None,
    cpus: Annotated[int, typer.Option(min=1, help="For each shard or node.")] = 1,
    result: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The sweep's file; by default SPEC.optsweep."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The script; by default, standard output.")
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Write an sbatch script that runs a spec and leaves the sweep as a file."""
    import jinja2

    from optsweep.client.progress import duration
    from optsweep.spec.writing import as_yaml

    if (array is None) == (nodes is None):
        raise OptsweepError("give either --array N, for shards, or --nodes N, for one Ray cluster")
    stem, settings = "sweep" if str(file) == "-" else file.stem, settings_with(plugin)
    result = result or Path(f"{stem}.optsweep")
    if result.suffix != ".optsweep":
        raise OptsweepError(f"end {result} in .optsweep")
    check_place(result)
    with naming(file), reading(settings) as client:
        estimate = client.estimate(spec := read_content(file))

    text, end = as_yaml(spec, as_typed=True).rstrip(), "END_OF_SPEC"
    while end in text:
        end += "_"
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("optsweep_cli", "scripts"), trim_blocks=True
    )
    templates.filters["quoted"] = lambda value: shlex.quote(str(value))
    script = templates.get_template("array.sbatch" if array else "nodes.sbatch").render(
        job=re.sub(r"[^\w.-]", "_", stem, flags=re.ASCII),
        count=array or nodes,
        cpus=cpus,
        duration=duration(estimate.cpu_seconds),
        programs=sysconfig.get_path("scripts"),
        plugins=":".join(map(str, settings.plugins)),
        folder=Path.cwd(),
        result=result.absolute(),
        spec=text,
        end=end,
    )
    if out is None:
        print(script, end="")
    else:
        out.write_text(script, encoding="utf-8")
        say(f"Saved {out}. Submit it with sbatch, and then `optsweep import {result}`.")


COMMANDS = [slurm]
