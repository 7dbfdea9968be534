"""A sweep's results as views, pictures and files."""

from collections.abc import Iterator
from functools import partial

from optsweep.analysis.cell_result import CellResult, with_deepest
from optsweep.analysis.selection import Selection
from optsweep.charts import pictures
from optsweep.core.errors import SpecError
from optsweep.exports import ExportQuery, exporter
from optsweep.views.base import View
from optsweep_services.reading import Snapshot


def everything(snapshot: Snapshot) -> Selection:
    """Return all of a sweep's cells, under their own criteria."""
    plan, members = snapshot.plan, []
    for entry in plan.entries:
        progress = snapshot.standings[cell_id := entry.cell.id]
        counts = progress.tally, progress.wanted, progress.error
        members.append(CellResult(cell_id, entry.cell, entry.axes, entry.criterion, *counts))
    summary = dict(snapshot.sweep)
    return Selection(plan.spec, with_deepest(members), snapshot.runs, summary, plan.replacements)


def chart(answer: View, format: str, columns: int) -> bytes:
    if format == "json":
        return pictures.render(answer.plot(columns), format)
    (picture,) = pictures.render_apart([partial(answer.plot, columns)], format)
    if isinstance(picture, SpecError):
        raise picture
    return picture


def export(sweep: Selection, query: ExportQuery) -> tuple[str, Iterator[bytes]]:
    """Return the file's name and its content."""
    module, table = exporter(query.format), f"-{query.table}" * (query.format in ("csv", "parquet"))
    name = f"optsweep-{sweep.summary['id']}{table}{module.SUFFIX}"
    return name, module.write(query.select(sweep), query)
