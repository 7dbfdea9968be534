"""Compute one shard of a sweep into a file, with the usual scheduler and a database of its own.

That database is on a local disk, and is lost with the job. So the runs so far are saved beside the
file from time to time, as an archive, from which a requeued job goes on.
"""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from optsweep.archive.dividing import share_of, shared_id
from optsweep.archive.reading import Archive, Refused
from optsweep.archive.shard import Shard
from optsweep.client.schemas import UNFINISHED, SweepSummary
from optsweep.client.settings import Settings
from optsweep.core.files import write_whole
from optsweep.planning.plan import Plan
from optsweep.spec.writing import as_yaml
from optsweep.statistics.tally import Tally
from optsweep_db.imports import Imports
from optsweep_services.archives.exporting import written
from optsweep_services.archives.importing import paged
from optsweep_services.scheduling.sweep import unbegun
from optsweep_services.service import Service
from optsweep_workers import allowance
from optsweep_workers.local_pool import LocalPool

#: Between two saves there are this many seconds, or this many times what the last one took.
_SAVE_SECONDS = 2
_SAVE_RATIO = 20


def compute_shard(
    settings: Settings,
    spec: Any,
    shard: Shard,
    out: Path,
    show: Callable[[SweepSummary], None],
) -> SweepSummary:
    with (
        TemporaryDirectory(prefix="optsweep-") as home,
        Service(settings.model_copy(update={"home": Path(home), "db": None})) as service,
    ):
        job = _Job(service, spec, shard, out)
        # A batch job inherits the setting that was meant for the machine it was submitted on.
        cpus = min(settings.cpus or allowance.cpus(), allowance.granted_cpus())
        service.take_charge(LocalPool(cpus))
        return job.attend(show)


class _Job:
    def __init__(self, service: Service, spec: Any, shard: Shard, out: Path) -> None:
        plan = service.planner.plan(spec)
        self._service = service
        self._store = service.store
        self._id = shared_id(plan)
        self._share = share_of(plan, shard)
        self._out = out
        self._unfinished = out.with_name(f"{out.name}.unfinished")
        with ExitStack() as files:
            earlier = self._opened(self._unfinished, files) or self._opened(out, files)
            if earlier:
                plan = replace(earlier.plan, code=plan.code)
            self._create(plan, as_yaml(spec, as_typed=True))
            if earlier:
                self._go_on_from(earlier)

    def attend(self, show: Callable[[SweepSummary], None]) -> SweepSummary:
        try:
            summary = self._wait(show)
        except KeyboardInterrupt:
            if self._summary().runs_done:
                self._write(self._unfinished)
            raise
        self._write(self._out)
        self._unfinished.unlink(missing_ok=True)
        return summary

    def _wait(self, show: Callable[[SweepSummary], None]) -> SweepSummary:
        """Return the sweep once it has ended, and save its runs meanwhile."""
        due = time.monotonic() + _SAVE_SECONDS
        runs_saved = 0
        while True:
            summary = self._summary()
            show(summary)
            if summary.status not in UNFINISHED:
                return summary
            if self._service.stopping.wait(0.1):
                raise self._service.failure or KeyboardInterrupt
            began = time.monotonic()
            if began > due and summary.runs_done != runs_saved:
                self._write(self._unfinished)
                runs_saved = summary.runs_done
                due = began + max(_SAVE_SECONDS, _SAVE_RATIO * (time.monotonic() - began))

    def _create(self, plan: Plan, text: str) -> None:
        """Other shards' cells want no runs, and the runs before its own count as there already."""
        self._store.create(self._id, self._share.with_others_idle(plan), 0, None, written=text)
        start = unbegun(plan.spec)
        progress = {
            (self._id, cell): start._replace(
                wanted=min(start.wanted, span.stop), tally=Tally(runs=span.start)
            )
            for cell, span in self._share.spans.items()
        }
        self._store.save([], progress, {})

    def _go_on_from(self, earlier: Archive) -> None:
        Imports(self._store, self._id).go_on_from(earlier.timeline)
        for page in paged(earlier.batches()):
            self._store.save(page, {}, {})

    def _opened(self, path: Path, files: ExitStack) -> Archive | None:
        """Return the file, if an earlier attempt at this very shard left it."""
        with suppress(FileNotFoundError, Refused):
            archive = Archive(files.enter_context(path.open("rb")), path.name)
            if archive.manifest.sweep == self._id and archive.manifest.part == self._share.shard:
                return archive
        return None

    def _write(self, path: Path) -> None:
        write_whole(path, written(self._store, self._id, self._share))

    def _summary(self) -> SweepSummary:
        """Count only the shard's own runs."""
        now = self._service.summary(self._id)
        skipped = sum(span.start for span in self._share.spans.values())
        done = max(now.runs_done - skipped, 0)
        total = now.runs_total - skipped
        progress = max(now.progress * now.runs_total - skipped, 0) / total if total else 1
        return now.model_copy(update={"runs_done": done, "runs_total": total, "progress": progress})
