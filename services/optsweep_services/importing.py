"""Merge an archive into the database. Stored runs are only ever added to.

A file goes into the sweep that has its id, so the parts of a sweep find each other, and a second
import finds nothing to do. It takes a new id only if that sweep has other cells or numbers.
"""

import heapq
import itertools
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from optsweep.client.schemas import UNFINISHED
from optsweep.codec import IMPORTED, StoredBatch, clipped, decode
from optsweep.core.provenance import digest
from optsweep.planning.shards import combined
from optsweep.runs import Runs, differences
from optsweep.service_errors import NotFound
from optsweep.unpacking import Archive
from optsweep_db.imports import Imports
from optsweep_db.store import CellProgress, Store
from optsweep_services.archives import PRIVATE, public, renamed
from optsweep_services.origins import is_new_part, joint_history
from optsweep_services.reading import read_batches, read_runs
from optsweep_services.scheduling.scheduler import Scheduler
from optsweep_services.scheduling.sweep import ActiveSweep, unbegun

_PAGE_BYTES, _PAGE_BATCHES = 8 * 2**20, 1000


def merge(store: Store, scheduler: Scheduler, archive: Archive, trusted: bool) -> str:
    """Return the id of the sweep that has the archive's runs."""
    id, cells = archive.manifest.sweep, {entry.cell.id for entry in archive.plan.everything}
    while True:
        with scheduler.holding(id, cells):
            if _Merge(store, archive, id).attempt(trusted):
                return id
        id = digest(id)[:12]


class _Merge:
    """All is by the cells' public ids. `_ids` has those that their runs are stored under."""

    def __init__(self, store: Store, archive: Archive, id: str) -> None:
        self._store, self._archive, self._id, self._own = store, archive, id, Imports(store, id)
        self._plan = archive.plan
        self._ids = {entry.cell.id: entry.cell.id for entry in self._plan.everything}
        self._places = {cell: place for place, cell in enumerate(self._ids)}
        self._progress = dict.fromkeys(self._ids, unbegun(archive.plan.spec))
        self._strays = self._own.strays()

    def attempt(self, trusted: bool) -> bool:
        try:
            status: str | None = self._store.summary(self._id).status
        except NotFound:
            status = None
        if status and not self._take_up():
            return False
        self._reach = self._reachable()
        others = self._first_differences()
        if any(run < self._progress[cell].tally.runs for cell, run in others.items()):
            return False
        if not status:
            plan, manifest = self._archive.plan, self._archive.manifest
            wanted = unbegun(plan.spec).wanted
            self._store.create(
                self._id, plan, wanted, None, imported_with=manifest.notes, written=manifest.written
            )
        self._own.reserve(list(self._ids.values()) if status and self._plan.spec.searches else [])
        self._set_apart(list(others))
        self._count(status, trusted, waiting=self._write())
        return True

    def _take_up(self) -> bool:
        """Go on from the sweep that is there, if it is the same one."""
        there = self._store.plan(self._id)
        ids = {public(entry.cell.id): entry.cell.id for entry in there.everything}
        there = renamed(there, {id: cell for cell, id in ids.items() if cell != id})
        if not (plan := combined(self._plan, there)):
            return False
        standings, start = self._store.standings(self._id), unbegun(plan.spec)
        self._plan = plan
        self._ids = {e.cell.id: ids.get(e.cell.id, e.cell.id) for e in plan.everything}
        self._progress = {cell: standings.get(id, start) for cell, id in self._ids.items()}
        return True

    def _reachable(self) -> dict[str, int]:
        """The runs that each cell will have, without a gap."""
        spans = defaultdict(list, {cell: [*own] for cell, own in self._archive.spans.items()})
        for stray in self._strays:
            spans[stray.cell].append(range(stray.first, stray.stop))
        reach = {cell: progress.tally.runs for cell, progress in self._progress.items()}
        for cell, own in spans.items():
            for span in sorted(own, key=lambda span: span.start):
                reach[cell] = max(reach[cell], span.stop * (span.start <= reach[cell]))
        return reach

    def _is_due(self, batch: Any) -> bool:
        return batch.stop <= self._reach[batch.cell]

    def _pages(self) -> Iterator[list[StoredBatch]]:
        """The file's batches, with the strays that they lead up to."""

        def place(batch: Any) -> tuple[int, int]:
            return self._places[batch.cell], batch.first

        origin = IMPORTED + self._archive.name
        ours = (
            batch._replace(machine=batch.machine.partition(IMPORTED)[0] + origin)
            for batch in self._archive.batches()
        )
        due = self._own.load(sorted(filter(self._is_due, self._strays), key=place))
        return paged(heapq.merge(ours, due, key=place))

    def _first_differences(self) -> dict[str, int]:
        """For each cell whose stored runs are not the file's, the first run that differs."""
        stored, found = self._store.stored(self._ids.values()), {}  # type: ignore[var-annotated]
        for page in self._pages() if stored else ():
            shared = [
                clipped(batch, range(count))
                for batch in page
                if self._is_due(batch)
                and batch.cell not in found
                and batch.first < (count := stored.get(self._ids[batch.cell], 0))
            ]
            spans: dict[str, range] = {}
            for batch in shared:
                before = spans.get(id := self._ids[batch.cell], range(batch.first, batch.stop))
                spans[id] = range(before.start, max(before.stop, batch.stop))
            read = itertools.groupby(read_runs(self._store, spans), key=lambda item: item.cell)
            theirs = {id: Runs.joined(item.runs for item in items) for id, items in read}
            for batch in shared:
                ours, there = decode(batch), theirs[self._ids[batch.cell]]
                rows = slice(batch.first - there.first, batch.stop - there.first)
                if differences(there := there.part(rows, batch.first), ours):
                    found.setdefault(batch.cell, batch.first + _first_difference(there, ours))
        return found

    def _set_apart(self, cells: list[str]) -> None:
        """Give the sweep its own copy of these cells, with the runs that it has of them so far."""
        fresh = {self._ids[cell]: cell + PRIVATE + secrets.token_hex(4) for cell in cells}
        self._own.reserve(list(fresh.values()))
        spans = {id: range(self._progress[public(id)].tally.runs) for id in fresh}
        for page in paged(read_batches(self._store, spans)):
            self._store.save([batch._replace(cell=fresh[batch.cell]) for batch in page], {}, {})
        self._ids |= {public(id): id for id in fresh.values()}

    def _write(self) -> bool:
        """Store what is new, and return whether any of it has to wait for earlier runs."""
        stored, known = self._store.stored(self._ids.values()), {s[:3] for s in self._strays}
        waiting = False
        for page in self._pages():
            new, early = [], [b for b in page if not self._is_due(b) and b[:3] not in known]
            for batch in filter(self._is_due, page):
                if (count := stored.get(id := self._ids[batch.cell], 0)) < batch.stop:
                    new.append(clipped(batch, range(count, batch.stop))._replace(cell=id))
                    stored[id] = batch.stop
            if new:
                self._store.save(new, {}, {})
            if early:
                self._own.keep(early)
                waiting = True
        return waiting

    def _count(self, status: str | None, trusted: bool, waiting: bool) -> None:
        """Bring the sweep's totals level with its runs, and note where those came from."""
        manifest, ids = self._archive.manifest, self._ids
        plan = renamed(self._plan, {cell: id for cell, id in ids.items() if cell != id})
        progress = {ids[cell]: own._replace(error=None) for cell, own in self._progress.items()}
        sweep = ActiveSweep(self._id, plan, progress, lambda _: ())
        sweep.catch_up(self._store, {ids[cell]: count for cell, count in self._reach.items()})
        now: dict[tuple[str, str], CellProgress] = {}
        for cell, before in self._progress.items():
            demand = sweep.demands[ids[cell]]
            if demand.missing and (error := before.error or manifest.errors.get(cell)):
                demand.fail(error)
            if demand.progress() != before or ids[cell] != cell:
                now[self._id, ids[cell]] = demand.progress()

        origins = self._store.origins(self._id)
        origin = manifest.model_dump(mode="json", include={"part", "ended"})
        origin["file"] = self._archive.name
        origin["version"] = manifest.versions.get("optsweep", "?")
        origin["seconds_worked"] = self._archive.history.seconds_worked
        gained = waiting or any(own != self._progress[public(c)] for (_, c), own in now.items())
        first = not origins and status in (None, "cancelled")
        summary = {}
        if gained or first or is_new_part(origin, origins):
            there = self._store.summary(self._id)
            history = joint_history(there, origins, self._archive.history, origin["part"])
            summary = sweep.summary() | dict(history) | {"origins": [*origins, origin]}
            if not sweep.ended and status in UNFINISHED:
                summary["finished"] = None
            elif not sweep.ended:
                summary["status"] = "cancelled"
        self._own.finish(plan, trusted, now, summary)
        self._own.drop(list(filter(self._is_due, self._strays)))


def _first_difference(one: Runs, other: Runs) -> int:
    singly = (
        (one.part(slice(k, k + 1), 0), other.part(slice(k, k + 1), 0)) for k in range(len(one))
    )
    return next(k for k, pair in enumerate(singly) if differences(*pair))


def paged(batches: Iterable[StoredBatch]) -> Iterator[list[StoredBatch]]:
    page, size = [], 0
    for batch in batches:
        page.append(batch)
        if (size := size + batch.size) > _PAGE_BYTES or len(page) == _PAGE_BATCHES:
            yield page
            page, size = [], 0
    if page:
        yield page
