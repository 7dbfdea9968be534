"""What a reproduction finds, and the files that it leaves."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from optsweep.analysis.table import Table
from optsweep.charts.pictures import save
from optsweep.planning.questions import question_of
from optsweep.reproductions import experiments

if TYPE_CHECKING:
    from optsweep.client.sweep import Sweep


class Figure(NamedTuple):
    name: str
    chart: Any


class Claim(NamedTuple):
    """What is claimed, beside what the runs show. `holds` follows from the numbers."""

    source: str
    result: str
    holds: bool | np.bool_

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "does not hold"


Findings = Iterator[Figure | Claim | Table]
HEADER = ("Claim", "Here", "Verdict")


def write(experiment: str, sweep: "Sweep", folder: Path, format: str = "png") -> list[Claim]:
    """Save an experiment's claims, tables, figures and spec, and return the claims."""
    source, name = experiment.replace("-", "_").split("_", 1)
    examine = getattr(importlib.import_module(f"{__package__}.{source}"), name)
    findings = list(examine(sweep))
    claims = [finding for finding in findings if isinstance(finding, Claim)]
    lines = [f"# {sweep.name}", "", f"{question_of(sweep.spec).runs_in_words}.", ""]
    lines += _markdown(Table(HEADER, [(c.source, c.result, c.verdict) for c in claims]))
    for finding in findings:
        if isinstance(finding, Table):
            lines += ["", f"## {finding.title}", "", *_markdown(finding)]
        elif isinstance(finding, Figure):
            file = f"{experiment}-{finding.name}.{format}"
            save(finding.chart, folder / file)
            link = f"[{finding.name}]({file})"
            lines += ["", link if format == "pdf" else f"!{link}"]
    (folder / f"{experiment}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    # A copy that is there already may have been edited.
    copy = folder / f"{experiment}.yaml"
    if not copy.exists():
        copy.write_bytes(experiments()[experiment].read_bytes())
    return claims


def _markdown(table: Table) -> list[str]:
    rows = [table.heads, ["---"] * len(table.heads), *table.rows]
    return [f"| {' | '.join(map(str, row))} |" for row in rows]
