"""Views over a sweep's cells."""

from optsweep.analysis.cells import cell_rows
from optsweep.analysis.labels import cell_notes
from optsweep.analysis.models import CellPage
from optsweep.analysis.queries import CellsQuery
from optsweep.analysis.selection import CellResult, Selection, with_deepest
from optsweep.analysis.tuning import select
from optsweep_services.reading import Snapshot


def everything(snapshot: Snapshot) -> Selection:
    """Return all of a sweep's cells, under its own criterion."""
    members = []
    for entry in snapshot.plan.entries:
        standing = snapshot.standings[cell_id := entry.cell.id]
        progress = standing.tally, standing.wanted, standing.error
        members.append(CellResult(cell_id, entry.cell, entry.axes, entry.criterion, *progress))
    plan = snapshot.plan
    return Selection(plan.spec, with_deepest(members), snapshot.runs, plan.replacements)


def cells(snapshot: Snapshot, query: CellsQuery) -> CellPage:
    selection = select(everything(snapshot), query)
    page = selection.only(selection.members[query.offset : query.offset + query.limit])
    rows = list(cell_rows(page))
    notes = [*cell_notes(rows), *selection.remarks] if rows else []
    return CellPage(items=rows, total=len(selection.members), notes=notes)
