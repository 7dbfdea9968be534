"""Compare a file's plan and runs with those of a sweep that is there already.

A sweep whose runs of a cell are not those that the database had keeps them under a private id,
which no other sweep comes upon. A file has only public ids.
"""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import replace

from optsweep.planning.plan import Plan
from optsweep.runs import Runs, differences
from optsweep.spec.planned_cell import PlannedCell, SearchCells

#: It parts a public id, which is hexadecimal, from the suffix that makes it private.
_PRIVATE = "x"


def public_id(cell: str) -> str:
    return cell.partition(_PRIVATE)[0]


def new_private_id(cell: str) -> str:
    return cell + _PRIVATE + secrets.token_hex(4)


def stored_ids(plan: Plan) -> dict[str, str]:
    """Return the id that the plan has for each public id."""
    return {public_id(entry.cell.id): entry.cell.id for entry in plan.everything}


def with_public_ids(plan: Plan) -> Plan:
    return renamed(plan, {id: cell for cell, id in stored_ids(plan).items()})


def renamed(plan: Plan, ids: Mapping[str, str]) -> Plan:
    """Give each cell the id that stands for its own."""

    def rename(entry: PlannedCell) -> PlannedCell:
        id = ids[entry.cell.id]
        return entry if id == entry.cell.id else entry._replace(cell=entry.cell._replace(id=id))

    return replace(
        plan, entries=list(map(rename, plan.entries)), trials=list(map(rename, plan.trials))
    )


def combined(one: Plan, other: Plan) -> Plan | None:
    """Return the first with each search as far as either took it, if they are one sweep."""
    if one.spec != other.spec or _identities(one) != _identities(other):
        return None
    ours, theirs = one.searches(), other.searches()
    if ours.keys() != theirs.keys():
        return None
    furthest = {}
    for key in ours:
        behind, further = sorted([ours[key], theirs[key]], key=_progress)
        if not _begun(behind) <= _begun(further):
            return None
        furthest[key] = further
    return one.with_searches(furthest)


def reach(runs: int, spans: Iterable[range]) -> int:
    """Return how many runs a cell has without a gap, once these spans join its first `runs`."""
    for span in sorted(spans, key=lambda span: span.start):
        if span.start <= runs:
            runs = max(runs, span.stop)
    return runs


def first_difference(stored: Runs, arriving: Runs) -> int | None:
    """Return the first arriving run that is not as stored. All must be among the stored."""

    def differ(first: int, stop: int) -> bool:
        return bool(differences(_between(stored, first, stop), _between(arriving, first, stop)))

    stop = arriving.first + len(arriving)
    if not differ(arriving.first, stop):
        return None
    return next(run for run in range(arriving.first, stop) if differ(run, run + 1))


def _between(runs: Runs, first: int, stop: int) -> Runs:
    return runs.part(slice(first - runs.first, stop - runs.first), first)


def _identities(plan: Plan) -> list[tuple[object, ...]]:
    """What identifies the cells that no search will change."""
    return [(e.cell.id, e.axes, e.criterion) for e in plan.fixed]


def _progress(search: SearchCells) -> tuple[int, bool]:
    runs = sum(entry.runs or 0 for entry in search.everything)
    ended = not search.entries[0].ahead
    return runs, ended


def _begun(search: SearchCells) -> set[str]:
    return {entry.cell.id for entry in search.everything if entry.runs != 0}
