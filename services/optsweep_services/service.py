"""The use cases, as every interface sees them."""

import asyncio
import logging
import secrets
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Literal, Self

from optsweep import catalogue
from optsweep.client.schemas import UNFINISHED, Cluster, Estimate, Health, SweepInfo, SweepSummary
from optsweep.client.settings import Settings
from optsweep.core.apart import apart
from optsweep.core.schema import Page
from optsweep.engine import cost
from optsweep.service_errors import Conflict, DiskFull, Unavailable
from optsweep.spec.model import AdaptiveRuns, Spec
from optsweep.spec.plan import Plan, plan, uses_plugins
from optsweep.statistics.adaptive import runs_wanted
from optsweep_db.database import Database
from optsweep_db.store import Store
from optsweep_services.reading import Plans, Snapshot
from optsweep_services.scheduling.scheduler import Scheduler
from optsweep_services.scheduling.sweep import ActiveSweep
from optsweep_workers.node import RayNode
from optsweep_workers.pool import Pool

log = logging.getLogger("optsweep")

_PROGRESS_SECONDS = 0.25


class Service:
    """A new service can only read. `take_charge` makes it its database's one writer."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(Database(settings.database_url()))
        self.scheduler: Scheduler | None = None
        self.pool: Pool | None = None
        #: Set when the service is to stop. `failure` says why, unless it was asked to.
        self.stopping = threading.Event()
        self.failure: Exception | None = None
        self._plans = Plans(self.store)
        self._followers: set[tuple[str, Callable[[], object]]] = set()
        self._exits = ExitStack()
        self._exits.callback(self.store.database.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def take_charge(self, node: RayNode | None) -> None:
        """Become the writer, and with a Ray node, carry on with every unfinished sweep."""
        self.store.database.take()
        if node:
            catalogue.load(self.settings.plugins)
        self.store.discard()
        self.pool = Pool(node) if node else None
        self.scheduler = Scheduler(
            self.store, self.pool, self.settings.time_limit, self._announce, self._give_up
        )
        if self.pool:
            self.pool.start(self.scheduler.wake, self._give_up)
            self._exits.callback(self.pool.close)
        self._exits.callback(self.scheduler.close)
        self.scheduler.wake()

    def submit(self, spec: Spec, key: str | None = None) -> SweepInfo:
        """Accept a sweep. With a `key` that was used before, return that sweep instead."""
        planned, runs, fresh = self._plan(spec), spec.runs, secrets.token_hex(6)
        wanted = runs_wanted(runs, 0, 0) if isinstance(runs, AdaptiveRuns) else runs
        with self._writing() as scheduler:
            id = self.store.create(fresh, planned, wanted, key)
            if id == fresh:
                log.info("Sweep %s: accepted, with %d cells", id, len(planned.entries))
                # It is stored, and so accepted: if the database fails now, recovery starts it.
                with suppress(Unavailable, DiskFull), self._writing():
                    scheduler.admit(self._activate(id, self._plans.keep(id, planned)))
            elif self.store.spec(id) != planned.spec.model_dump(mode="json", exclude_none=True):
                raise Conflict("this Idempotency-Key was used for another spec")
        return self.sweep(id)

    def cancel(self, id: str) -> SweepInfo:
        self.store.summary(id)
        with self._writing() as scheduler:
            scheduler.cancel(id)
        return self.sweep(id)

    def resume(self, id: str) -> SweepInfo:
        """Carry on with a cancelled sweep, or try a failed one's cells again."""
        if self.store.summary(id).status in ("cancelled", "failed"):
            with self._writing() as scheduler:
                catalogue.load(self.settings.plugins)
                sweep = self._activate(id, self._plans.get(id), afresh=True)
                self.store.reopen(id)
                scheduler.admit(sweep)
        return self.sweep(id)

    def delete(self, id: str) -> None:
        """Delete a sweep, and the runs of those of its cells that no other sweep uses."""
        self.store.summary(id)
        with self._writing() as scheduler:
            scheduler.delete(id)
            self.store.discard()
        log.info("Sweep %s: deleted", id)

    def estimate(self, spec: Spec) -> Estimate:
        planned = self._plan(spec)
        cells = {entry.cell.id: entry.cell for entry in planned.entries}
        stored, most = self.store.stored(cells), spec.most_runs
        missing = [(cell, max(most - stored.get(id, 0), 0)) for id, cell in cells.items()]
        cpu_seconds = sum(runs * cost.seconds_per_run(cell) for cell, runs in missing)
        return Estimate(
            cells=len(cells),
            runs=len(cells) * most,
            runs_reused=sum(most - runs for _, runs in missing),
            cpu_seconds=cpu_seconds,
            seconds=cpu_seconds / cpus if (cpus := self.cpus()) else None,
            bytes=sum(runs * cost.bytes_per_run(cell) for cell, runs in missing),
            notes=planned.notes,
        )

    def summary(self, id: str) -> SweepSummary:
        return self._live(self.store.summary(id))

    def sweep(self, id: str) -> SweepInfo:
        return SweepInfo(
            **dict(self.summary(id)), spec=self.store.spec(id), notes=self.store.notes(id)
        )

    def sweeps(self, limit: int, offset: int) -> Page[SweepSummary]:
        page = self.store.summaries(limit, offset)
        return page.model_copy(update={"items": [self._live(sweep) for sweep in page.items]})

    def snapshot(self, id: str) -> Snapshot:
        summary, standings = self.summary(id), self.store.standings(id)
        return Snapshot(summary, self._plans.get(id), standings, self.store)

    async def follow(self, id: str) -> AsyncIterator[SweepSummary]:
        """Yield a sweep's progress four times a second, until the sweep or the service ends."""
        ended, loop = asyncio.Event(), asyncio.get_running_loop()
        follower = (id, lambda: loop.call_soon_threadsafe(ended.set))
        self._followers.add(follower)
        try:
            while not self.stopping.is_set():
                ended.clear()
                yield (now := await asyncio.to_thread(self.summary, id))
                if now.status not in UNFINISHED:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), _PROGRESS_SECONDS)
        finally:
            self._followers.discard(follower)

    def methods(self) -> list[catalogue.MethodInfo]:
        catalogue.load(self.settings.plugins)
        return catalogue.describe_methods()

    def functions(self) -> list[catalogue.FunctionInfo]:
        catalogue.load(self.settings.plugins)
        return catalogue.describe_functions()

    def cluster(self) -> Cluster:
        return (self.pool and self.pool.cluster) or Cluster(cpus=0, nodes=0, dashboard_url=None)

    def cpus(self) -> int:
        return self.cluster().cpus

    def health(self) -> Health:
        database = self.store.database.reachable() and not (
            self.scheduler and self.scheduler.trouble
        )
        ray: Literal["ok", "starting", "unavailable"] = "unavailable"
        if self.pool and (self.pool.responsive() or self.pool.cluster is None):
            ray = "ok" if self.pool.cluster else "starting"
        return Health(
            status="ok" if database and ray == "ok" else "unavailable",
            database="ok" if database else "unavailable",
            ray=ray,
        )

    def _plan(self, spec: Spec) -> Plan:
        sources = catalogue.load(self.settings.plugins)  # So that an edit needs no restart.
        if not uses_plugins(spec):
            return plan(spec)
        # A new process reads the plug-ins' data as it is now, and may crash in their code.
        work = partial(_plan_with, sources, spec)
        return apart(work, "trying the spec's plug-ins", self.settings.time_limit)

    def _activate(self, id: str, planned: Plan, afresh: bool = False) -> ActiveSweep:
        """Do the slow part of taking on a sweep, in the caller's thread."""
        standings = self.store.standings(id)
        if afresh:
            standings = {cell: s._replace(error=None) for cell, s in standings.items()}
        sweep = ActiveSweep(id, planned, standings)
        sweep.catch_up(self.store)
        return sweep

    def _live(self, sweep: SweepSummary) -> SweepSummary:
        """Add what only the running scheduler knows."""
        if sweep.status not in UNFINISHED:
            return sweep
        if not (self.scheduler and self.pool):
            sweep.waiting = "no server is running"
        elif self.scheduler.trouble:
            sweep.waiting = f"{self.scheduler.trouble}; the sweep goes on once that is fixed"
        elif not self.pool.responsive():
            sweep.waiting = "Ray is not answering" if self.pool.cluster else "Ray is starting"
        elif not (cpus := self.cpus()):
            sweep.waiting = "the cluster has no workers; add one with `optsweep worker`"
        elif own := self.scheduler.state.sweeps.get(sweep.id):
            # Sharing fairly, every other sweep gets as much as this one, or all that it needs.
            others = list(self.scheduler.state.sweeps.values())
            ahead = sum(min(other.backlog, own.backlog) for other in others)
            sweep.seconds_left = round(max(ahead, 0) / cpus, 1)
        return sweep

    @contextmanager
    def _writing(self) -> Iterator[Scheduler]:
        if self.scheduler is None:
            raise Conflict("this service only reads; start a server with `optsweep serve`")
        try:
            yield self.scheduler
        except (Unavailable, DiskFull):
            self.scheduler.recover()
            raise

    def _announce(self, id: str) -> None:
        for sweep, notify in list(self._followers):
            if sweep == id:
                with suppress(RuntimeError):  # Its event loop has just closed.
                    notify()

    def _give_up(self, error: Exception) -> None:
        self.failure = self.failure or error
        self.stopping.set()


def _plan_with(sources: list[catalogue.Source], spec: Spec) -> Plan:
    catalogue.load(sources)
    return plan(spec)
