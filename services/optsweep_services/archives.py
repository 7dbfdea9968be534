"""Write a stored sweep as an archive."""

import heapq
import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from optsweep.client.schemas import UNFINISHED
from optsweep.exports import archive
from optsweep.planning.plan import Plan, Search
from optsweep_db.imports import Imports
from optsweep_db.store import Store
from optsweep_services.reading import read_batches

#: A sweep that has other runs for a cell than the database had keeps them under the cell's id with
#: this letter and a suffix. No other sweep comes upon that id.
PRIVATE = "x"


def public(cell: str) -> str:
    return cell.partition(PRIVATE)[0]


def renamed(plan: Plan, ids: Mapping[str, str]) -> Plan:
    """Give some cells other ids."""
    entries, trials = (
        [
            e._replace(cell=e.cell._replace(id=ids[e.cell.id])) if e.cell.id in ids else e
            for e in own
        ]
        for own in (plan.entries, plan.trials)
    )
    return replace(plan, entries=entries, trials=trials)


class Share(NamedTuple):
    """What a shard's file has to know: its cells' `firsts` runs, and the `others`' searches."""

    part: tuple[int, int] | None = None
    firsts: Mapping[str, int] = {}
    others: Mapping[int, Search] = {}


def written(store: Store, id: str, share: Share = Share()) -> Iterator[bytes]:  # noqa: B008
    """Return the file of a sweep as it is now."""
    part, firsts, others = share
    summary = store.summary(id)
    ended = summary.status not in (*UNFINISHED, "cancelled")
    plan, standings, own = store.plan(id), store.standings(id), Imports(store, id)
    plan = plan.with_searches(others) if others else plan
    places = {cell: k for k, cell in enumerate(dict.fromkeys(e.cell.id for e in plan.everything))}
    spans = {cell: range(firsts.get(cell, 0), standings[cell].tally.runs) for cell in places}
    names = {cell: public(cell) for cell in places}
    order = {names[cell]: place for cell, place in places.items()}

    def place(batch: Any) -> tuple[int, int]:
        return order[batch.cell], batch.first

    counted = (batch._replace(cell=names[batch.cell]) for batch in read_batches(store, spans))
    batches = heapq.merge(counted, own.load(sorted(own.strays(), key=place)), key=place)
    history = archive.History(
        created=summary.created.timestamp(),
        finished=summary.finished.timestamp() if summary.finished else time.time(),
        seconds_worked=summary.seconds_worked,
    )
    manifest = archive.Manifest(
        sweep=id,
        versions=archive.versions(),
        spec=json.loads(store.spec(id)),
        written=store.written(id),
        history=history,
        notes=store.notes(id),
        part=part,
        ended=ended,
        errors={names[cell]: error for cell in places if (error := standings[cell].error)},
    )
    plan = renamed(plan, {cell: name for cell, name in names.items() if cell != name})
    return archive.write(manifest, replace(plan, code=store.code(id)), batches)
