"""Write a stored sweep as an archive."""

import heapq
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from optsweep.client.schemas import UNFINISHED
from optsweep.exports import archive
from optsweep.spec.plan import Plan
from optsweep.spec.table import encode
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
    entries = [
        e._replace(cell=e.cell._replace(id=ids[e.cell.id])) if e.cell.id in ids else e
        for e in plan.entries
    ]
    return replace(plan, entries=entries)


def written(
    store: Store, id: str, part: tuple[int, int] | None = None, firsts: Mapping[str, int] = {}
) -> Iterator[bytes]:
    """Return the file of a sweep as it is now. A shard's cells begin at the runs `firsts`."""
    ended = store.summary(id).status not in (*UNFINISHED, "cancelled")
    plan, standings, own = store.plan(id), store.standings(id), Imports(store, id)
    places = {cell: k for k, cell in enumerate(dict.fromkeys(e.cell.id for e in plan.entries))}
    spans = {cell: range(firsts.get(cell, 0), standings[cell].tally.runs) for cell in places}
    names = {cell: public(cell) for cell in places}
    order = {names[cell]: place for cell, place in places.items()}

    def place(batch: Any) -> tuple[int, int]:
        return order[batch.cell], batch.first

    counted = (batch._replace(cell=names[batch.cell]) for batch in read_batches(store, spans))
    batches = heapq.merge(counted, own.load(sorted(own.strays(), key=place)), key=place)
    manifest = archive.Manifest(
        sweep=id,
        versions=archive.versions(),
        spec=json.loads(store.spec(id)),
        notes=store.notes(id),
        part=part,
        ended=ended,
        errors={names[cell]: error for cell in places if (error := standings[cell].error)},
    )
    cells = encode(renamed(plan, {cell: name for cell, name in names.items() if cell != name}))
    return archive.write(manifest, cells, store.code(id), batches)
