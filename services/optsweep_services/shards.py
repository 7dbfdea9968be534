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

from optsweep.client.schemas import UNFINISHED, SweepSummary
from optsweep.client.settings import Settings
from optsweep.core.files import write_whole
from optsweep.planning.plan import Search
from optsweep.planning.shards import searches_of, share, shared_id
from optsweep.spec.model import AdaptiveRuns
from optsweep.spec.writing import as_yaml
from optsweep.statistics.tally import Tally
from optsweep.unpacking import Archive, Refused
from optsweep_db.imports import Imports
from optsweep_services.archives import Share, written
from optsweep_services.importing import paged
from optsweep_services.scheduling.sweep import unbegun
from optsweep_services.service import Service
from optsweep_workers import allowance
from optsweep_workers.local_pool import LocalPool

#: Between two saves there are this many seconds, or this many times what the last one took.
_SAVE_SECONDS, _SAVE_RATIO = 2, 20


def compute_shard(
    settings: Settings,
    spec: Any,
    part: tuple[int, int],
    out: Path,
    show: Callable[[SweepSummary], None],
) -> SweepSummary:
    with (
        TemporaryDirectory(prefix="optsweep-") as home,
        Service(settings.model_copy(update={"home": Path(home), "db": None})) as service,
    ):
        shard = _Shard(service, spec, part, out)
        # A batch job inherits the setting that was meant for the machine it was submitted on.
        cpus = min(settings.cpus or allowance.cpus(), allowance.granted_cpus())
        service.take_charge(LocalPool(cpus))
        return shard.attend(show)


class _Shard:
    def __init__(self, service: Service, spec: Any, part: tuple[int, int], out: Path) -> None:
        plan = service.planner.plan(spec)
        self._service, self._store, self._id = service, service.store, shared_id(plan)
        self._part, self._out, self._saved = part, out, out.with_name(f"{out.name}.unfinished")
        spans, start, others = {}, unbegun(plan.spec), {}
        if plan.spec.searches:
            own = searches_of(plan, *part)
            others = {key: search for key, search in plan.searches().items() if key not in own}
        else:
            spans = share(plan, *part)
        self._share = Share(part, {cell: span.start for cell, span in spans.items()}, others)
        adaptive = isinstance(plan.spec.runs, AdaptiveRuns)
        # The runs before its own count as there already, and other shards' cells want none.
        progress = {
            (self._id, cell): start
            if adaptive
            else start._replace(wanted=span.stop, tally=Tally(runs=span.start))
            for cell, span in spans.items()
        }
        with ExitStack() as files:
            earlier = self._opened(self._saved, files) or self._opened(out, files)
            plan = replace(earlier.plan, code=plan.code) if earlier else plan
            idle = {
                key: Search([entry.stepped(runs=0, ahead=0) for entry in search.entries], [])
                for key, search in others.items()
            }
            text = as_yaml(spec, as_typed=True)
            self._store.create(self._id, plan.with_searches(idle), 0, None, written=text)
            self._store.save([], progress, {})
            if earlier:
                history = earlier.history
                Imports(self._store, self._id).go_on_from(history.created, history.seconds_worked)
            for page in paged(earlier.batches() if earlier else ()):
                self._store.save(page, {}, {})

    def attend(self, show: Callable[[SweepSummary], None]) -> SweepSummary:
        due, saved = time.monotonic() + _SAVE_SECONDS, 0
        try:
            while (now := self._summary()).status in UNFINISHED:
                show(now)
                if self._service.stopping.wait(0.1):
                    raise self._service.failure or KeyboardInterrupt
                if (began := time.monotonic()) > due and saved != (saved := now.runs_done):
                    self._write(self._saved)
                    due = began + max(_SAVE_SECONDS, _SAVE_RATIO * (time.monotonic() - began))
        except KeyboardInterrupt:
            if self._summary().runs_done:
                self._write(self._saved)
            raise
        show(now)
        self._write(self._out)
        self._saved.unlink(missing_ok=True)
        return now

    def _opened(self, path: Path, files: ExitStack) -> Archive | None:
        with suppress(FileNotFoundError, Refused):
            archive = Archive(files.enter_context(path.open("rb")), path.name)
            if (archive.manifest.sweep, archive.manifest.part) == (self._id, self._part):
                return archive
        return None

    def _write(self, path: Path) -> None:
        write_whole(path, written(self._store, self._id, self._share))

    def _summary(self) -> SweepSummary:
        now, others = self._service.summary(self._id), sum(self._share.firsts.values())
        done, total = max(now.runs_done - others, 0), now.runs_total - others
        progress = max(now.progress * now.runs_total - others, 0) / total if total else 1
        return now.model_copy(update={"runs_done": done, "runs_total": total, "progress": progress})
