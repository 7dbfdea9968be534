"""Write an archive, a piece at a time."""

import zipfile
from collections.abc import Iterable, Iterator

from optsweep.archive import layout
from optsweep.archive.manifest import Manifest, listed
from optsweep.codec import StoredBatch
from optsweep.core.spool import Spool
from optsweep.planning.plan import Plan

_PIECE_BYTES = 2**20


def write(manifest: Manifest, plan: Plan, batches: Iterable[StoredBatch]) -> Iterator[bytes]:
    """`batches` come in the plan's `batch_order`."""
    files = listed(plan.code)
    manifest = manifest.model_copy(update={"code": list(files.values())})
    spool = Spool()
    with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
        archive.writestr(layout.CELLS, plan.table_of(plan.entries))
        if plan.trials:
            archive.writestr(layout.TRIALS, plan.table_of(plan.trials))
        for place, source in enumerate(files):
            archive.writestr(layout.code_member(place), source.code)
            if source.pickled:
                archive.writestr(layout.pickle_member(place), source.pickled)
        with archive.open(zipfile.ZipInfo(layout.RUNS), "w", force_zip64=True) as runs:
            unsent = 0
            for batch in batches:
                runs.writelines(layout.laid_out(batch))
                unsent += batch.size
                if unsent > _PIECE_BYTES:
                    yield spool.drain()
                    unsent = 0
    yield spool.drain()
