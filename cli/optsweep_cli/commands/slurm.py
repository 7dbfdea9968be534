"""Write a batch script."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from optsweep.archive import SUFFIX
from optsweep.client.settings import Settings
from optsweep.core import limits
from optsweep.core.errors import OptsweepError
from optsweep_cli.connection import reading, settings_with
from optsweep_cli.spec_file import naming, read_content
from optsweep_cli.terminal import Plugins, SpecFile, check_place, say

_DEFAULT_MAX_ARRAY_SIZE = 1001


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
    if array:
        _check_array(array)
    stem = "sweep" if str(file) == "-" else file.stem
    settings = settings_with(plugin, remote=False)
    result = result or Path(stem + SUFFIX)
    if result.suffix != SUFFIX:
        raise OptsweepError(f"end {result} in {SUFFIX}")
    check_place(result)
    with naming(file), tempfile.TemporaryDirectory(prefix="optsweep-") as home:
        spec = read_content(file)
        # The job will have neither the plug-ins nor the stored runs of any server.
        alone = settings.model_copy(update={"home": Path(home), "db": None, "url": None})
        with reading(alone) as client:
            estimate = client.estimate(spec)

    text = as_yaml(spec, as_typed=True).rstrip()
    end = "END_OF_SPEC"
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
        python=sys.executable,
        programs=sysconfig.get_path("scripts"),
        variables=_variables(settings),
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


def _variables(settings: Settings) -> dict[str, object]:
    """What the job needs of this environment, even if sbatch passes none of it on."""
    variables: dict[str, object] = {"OPTSWEEP_PLUGINS": ":".join(map(str, settings.plugins))}
    if "time_limit" in settings.model_fields_set:
        variables["OPTSWEEP_TIME_LIMIT"] = settings.time_limit
    if os.environ.get("PYTHONPATH"):
        variables["PYTHONPATH"] = os.environ["PYTHONPATH"]
    return variables


def _check_array(count: int) -> None:
    """Tasks are numbered from 1, and each number must be below Slurm's MaxArraySize."""
    try:
        asked = subprocess.run(["scontrol", "show", "config"], capture_output=True, timeout=10)
        found = re.search(rb"^MaxArraySize\s*=\s*(\d+)", asked.stdout, re.MULTILINE)
    except (OSError, subprocess.TimeoutExpired):
        found = None
    size = int(found[1]) if found else _DEFAULT_MAX_ARRAY_SIZE
    if count >= size:
        whose = "this cluster's" if found else "scontrol did not answer, and Slurm's default"
        raise OptsweepError(
            f"{whose} MaxArraySize is {size}, so --array can be at most {max(size - 1, 0)}. "
            "Take fewer shards, with more --cpus for each"
        )
