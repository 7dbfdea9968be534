from typing import Any

from optsweep.core.provenance import digest
from optsweep_services.archives.importing import _Merge


def merge(store: Any, scheduler: Any, archive: Any, trusted: bool) -> str:
    id = archive.manifest.sweep
    while True:
        with scheduler.holding(id, {entry.cell.id for entry in archive.plan.everything}):
            if _Merge(store, archive, id).attempt(trusted):
                return id
        id = digest(id)[:12]
