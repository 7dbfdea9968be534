"""Write a stored sweep as an archive."""

import heapq
import json
import time
from collections.abc import Iterator
from dataclasses import replace

from optsweep.archive.dividing import WHOLE, Share
from optsweep.archive.layout import batch_order
from optsweep.archive.manifest import Manifest, Timeline
from optsweep.archive.merging import public_id, stored_ids, with_public_ids
from optsweep.archive.writing import write
from optsweep.client.schemas import UNFINISHED, SweepSummary
from optsweep.core.versions import versions
from optsweep_db.imports import Imports
from optsweep_db.store import Store
from optsweep_services.reading import read_batches


def written(store: Store, id: str, share: Share = WHOLE) -> Iterator[bytes]:
    """Return the file of a sweep as it is now."""
    summary = store.summary(id)
    stored = share.with_others_open(store.plan(id))
    standings = store.standings(id)
    cells = stored_ids(stored).values()
    manifest = Manifest(
        sweep=id,
        versions=versions(),
        spec=json.loads(store.spec(id)),
        written=store.written(id),
        history=timeline_of(summary, if_unfinished=time.time()),
        notes=store.notes(id),
        part=share.shard,
        ended=summary.status not in (*UNFINISHED, "cancelled"),
        errors={public_id(cell): standings[cell].error for cell in cells if standings[cell].error},
    )
    plan = replace(with_public_ids(stored), code=store.code(id))

    spans = {cell: range(share.first_run(cell), standings[cell].tally.runs) for cell in cells}
    counted = (batch._replace(cell=public_id(batch.cell)) for batch in read_batches(store, spans))
    order = batch_order(plan)
    imports = Imports(store, id)
    waiting = imports.load(sorted(imports.strays(), key=order))
    return write(manifest, plan, heapq.merge(counted, waiting, key=order))


def timeline_of(sweep: SweepSummary, if_unfinished: float) -> Timeline:
    return Timeline(
        created=sweep.created.timestamp(),
        finished=sweep.finished.timestamp() if sweep.finished else if_unfinished,
        seconds_worked=sweep.seconds_worked,
    )
