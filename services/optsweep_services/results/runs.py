"""The runs of one cell."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from optsweep import catalogue
from optsweep.analysis.cells import cell_rows
from optsweep.analysis.choices import Outcome
from optsweep.analysis.models import CellRow, Replay, Run, RunRow
from optsweep.analysis.queries import Judging, RunsQuery
from optsweep.analysis.runs import run_rows, run_with_trajectory
from optsweep.analysis.selection import CellResult, Selection
from optsweep.client.schemas import Page
from optsweep.core.apart import apart
from optsweep.core.cell import Cell
from optsweep.service_errors import NotFound
from optsweep.statistics.tally import succeeded
from optsweep_services.reading import Snapshot, StoredRuns
from optsweep_services.results.views import everything

_REPLAY_SECONDS = 120


def cell(snapshot: Snapshot, cell_id: str, judging: Judging) -> CellRow:
    selection, _ = _find(snapshot, cell_id)
    return next(cell_rows(selection.judged(judging)))


def runs(snapshot: Snapshot, cell_id: str, query: RunsQuery) -> Page[RunRow]:
    selection, member = _find(snapshot, cell_id)
    selection = selection.judged(query)
    (member,) = selection.members
    matching = (
        _with_outcome(selection, query.outcome) if query.outcome else range(member.tally.runs)
    )
    page, items = np.array(matching[query.offset : query.offset + query.limit], int), []
    span = range(page[0], page[-1] + 1) if len(page) else range(0)
    for _, batches in selection.batches("hits", "final_x", span=span):
        for indices, stored in batches:
            items += run_rows(selection, member, stored, np.isin(indices, page))
    return Page[RunRow](items=items, total=len(matching))


def run(snapshot: Snapshot, cell_id: str, index: int, judging: Judging) -> Run:
    selection, member = _find(snapshot, cell_id)
    stored = _stored(snapshot, member, index)
    selection = selection.judged(judging)
    return run_with_trajectory(selection, selection.members[0], stored.runs)


def replay(snapshot: Snapshot, cell_id: str, index: int, coordinates: int | None) -> Replay:
    _, member = _find(snapshot, cell_id)
    stored = _stored(snapshot, member, index)
    work = partial(_replay, member, stored, coordinates)
    if not member.cell.uses_plugins:
        return work()
    sources = catalogue.sources_for(member.cell)
    return apart(partial(_with_plugins, member.cell, sources, work), "the replay", _REPLAY_SECONDS)


def _replay(member: CellResult, stored: StoredRuns, coordinates: int | None) -> Replay:
    from optsweep.analysis import replay  # A server that never replays need not load Numba.

    return replay.replay(member, stored.runs, computed_by(stored), coordinates)


def _with_plugins(
    cell: Cell, sources: Sequence[catalogue.Source], work: Callable[[], Replay]
) -> Replay:
    with catalogue.faithful_to(cell, sources):
        return work()


def computed_by(stored: StoredRuns) -> str:
    return f"optsweep {stored.version} on {stored.machine}"


def _find(snapshot: Snapshot, cell_id: str) -> tuple[Selection, CellResult]:
    sweep = everything(snapshot)
    for member in sweep.members:
        if member.id == cell_id:
            return sweep.only([member]), member
    raise NotFound(f"sweep {snapshot.sweep.id} has no cell {cell_id[:60]!r}")


def _stored(snapshot: Snapshot, member: CellResult, index: int) -> StoredRuns:
    if not 0 <= index < member.tally.runs:
        raise NotFound(f"cell {member.id} has no run {index}; it has {member.tally.runs:,}, from 0")
    (stored,) = snapshot.runs([member.id], span=range(index, index + 1))
    return stored


def _with_outcome(selection: Selection, outcome: Outcome) -> np.ndarray:
    found = [np.arange(0)]
    for member, batches in selection.batches():
        for indices, stored in batches:
            success = succeeded(stored.metrics, member.criterion, member.cell.landscape)
            masks = {
                "success": success & member.judgeable,
                "failure": ~success & member.judgeable,
                "diverged": stored.metrics["diverged"],
            }
            found.append(indices[masks[outcome]])
    return np.concatenate(found)
