"""Views over a sweep's cells."""

from optsweep.analysis.cells import cell_rows
from optsweep.analysis.models import CellRow
from optsweep.analysis.queries import CellsQuery
from optsweep.analysis.selection import Member, Selection
from optsweep.analysis.tuning import select
from optsweep.schemas import Page
from optsweep_services.reading import Snapshot


def everything(snapshot: Snapshot) -> Selection:
    """Return all of a sweep's cells, under its own criterion."""
    members = []
    for entry in snapshot.plan.entries:
        standing = snapshot.standings[cell_id := entry.cell.id]
        members.append(
            Member(cell_id, entry.cell, entry.axes, standing.tally, standing.wanted, standing.error)
        )
    spec = snapshot.plan.spec
    return Selection(spec, members, snapshot.runs, spec.success)


def cells(snapshot: Snapshot, query: CellsQuery) -> Page[CellRow]:
    selection = select(everything(snapshot), query)
    page = selection.only(selection.members[query.offset : query.offset + query.limit])
    return Page[CellRow](items=list(cell_rows(page)), total=len(selection.members))
