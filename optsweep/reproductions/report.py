"""What a reproduction finds, and the files that it leaves."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from optsweep.charts.pictures import save
from optsweep.reproductions import experiments

if TYPE_CHECKING:
    from optsweep.client.sweep import Sweep


class Figure(NamedTuple):
    name: str
    chart: Any


class Claim(NamedTuple):
    """What a source says beside what the runs show. `holds` follows from the numbers."""

    source: str
    result: str
    holds: bool | np.bool_

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "does not hold"


Findings = Iterator[Figure | Claim]
HEADER = ("The source", "Here", "Verdict")


def write(experiment: str, sweep: "Sweep", folder: Path, format: str = "png") -> list[Claim]:
    """Save an experiment's figures, table of claims and spec, and return the claims."""
    source, name = experiment.replace("-", "_").split("_", 1)
    findings = list(getattr(importlib.import_module(f"{__package__}.{source}"), name)(sweep))
    claims = [finding for finding in findings if isinstance(finding, Claim)]
    most = "Up to " * ("threshold" in sweep.spec)
    rows = [HEADER, ["---"] * 3, *((claim.source, claim.result, claim.verdict) for claim in claims)]
    lines = [f"# {sweep.name}", "", f"{most}{sweep.spec['runs']:,} runs of each cell.", ""]
    lines += [f"| {' | '.join(row)} |" for row in rows]
    for figure in findings:
        if isinstance(figure, Figure):
            file = f"{experiment}-{figure.name}.{format}"
            save(figure.chart, folder / file)
            lines += ["", f"{'' if format == 'pdf' else '!'}[{figure.name}]({file})"]
    (folder / f"{experiment}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    # A copy that is there already may have been edited.
    if not (copy := folder / f"{experiment}.yaml").exists():
        copy.write_bytes(experiments()[experiment].read_bytes())
    return claims
