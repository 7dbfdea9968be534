"""The scheduler's accounts: which sweeps want which cells, and what has yet to be saved."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from optsweep.client.schemas import UNFINISHED
from optsweep.codec import StoredBatch, decode
from optsweep_db.store import Store
from optsweep_services.scheduling.cell_queue import CellQueue
from optsweep_services.scheduling.packing import Task, next_task
from optsweep_services.scheduling.sweep import ActiveSweep, CellDemand
from optsweep_workers.pool import Loss
from optsweep_workers.task import TaskResult

log = logging.getLogger("optsweep")

#: A cell fails when this many workers in a row have died with no other cell in their task.
_KILLS = 3


class SchedulerState:
    """Memory runs ahead of the database, and `save` brings that level, now or after an outage."""

    def __init__(self, store: Store) -> None:
        self.sweeps: dict[str, ActiveSweep] = {}
        #: The fields of `Totals`.
        self.totals: dict[str, Any] = defaultdict(int)
        #: The ids of a sweep that is being imported, and of its cells.
        self.held: set[str] = set()
        self._store = store
        self._queues: dict[str, CellQueue[CellDemand]] = {}
        self._unsaved: list[StoredBatch] = []
        self._clock = 0.0
        self._touched: set[ActiveSweep] = set()

    def admit(self, sweep: ActiveSweep) -> None:
        """Start on a sweep. Call `save` first, so that the database has all that memory has."""
        if sweep.id in self.sweeps or self._store.summary(sweep.id).status not in UNFINISHED:
            return
        if self.is_held(sweep):
            return
        sweep.catch_up(self._store)
        self._enlist(sweep.demands.values())
        others = list(self.sweeps.values())
        self.sweeps[sweep.id] = sweep
        self._touched.add(sweep)
        for other in others:
            self._open(other.shapes.keys() & sweep.closed.keys())
            self._open(sweep.shapes.keys() & other.closed.keys())

    def _open(self, shapes: Iterable[str]) -> None:
        """A shape is open in all the sweeps that have it or in none, so that none misses a run."""
        for shape in shapes:
            for sweep in self.sweeps.values():
                self._enlist(sweep.open(shape))

    def _enlist(self, demands: Iterable[CellDemand]) -> None:
        for demand in demands:
            if demand.missing and demand.shape.error:
                demand.fail(demand.shape.error)
            if demand.missing:
                id = demand.cell.id
                if id not in self._queues:
                    self._queues[id] = CellQueue(demand.cell, demand.tally.runs)
                demand.queue = self._queues[id]
                demand.queue.demands.append(demand)
                demand.wake()

    def is_held(self, sweep: ActiveSweep) -> bool:
        return sweep.id in self.held or any(cell in sweep.entries for cell in self.held)

    def dismiss(self, id: str) -> None:
        if sweep := self.sweeps.pop(id, None):
            self._touched.discard(sweep)
            for cell, demand in sweep.demands.items():
                queue = self._queues.get(cell)
                if queue and demand in queue.demands:
                    queue.demands.remove(demand)
                    self._review(queue)
            sweep.demands.clear()  # They refer to it, and would wait for the cycle collector.

    def forget(self, cells: set[str]) -> None:
        self._unsaved = [batch for batch in self._unsaved if batch.cell not in cells]

    def next_task(
        self, cpus: int, idle: int = 0, brief_of: Iterable[ActiveSweep] | None = None
    ) -> Task | None:
        """Cut a task for the sweep that has had the least CPU time while it was waiting."""
        among = self.sweeps.values() if brief_of is None else brief_of
        for sweep in sorted(among, key=lambda sweep: sweep.clock):
            task = self._first_task(sweep, cpus, idle, brief=brief_of is not None)
            if task.jobs:
                self._clock = max(self._clock, sweep.clock)
                sweep.clock = self._clock + task.seconds
                sweep.flying += task.seconds
                if not sweep.started:
                    sweep.started = True
                    self._touched.add(sweep)
                return task
        return None

    def _first_task(self, sweep: ActiveSweep, cpus: int, idle: int, brief: bool) -> Task:
        """Demands that have nothing to start leave the queue, so this may take a few tries."""
        while True:
            task = next_task(sweep, cpus, idle, brief)
            self._open(sweep.next_wave())
            more = sweep.has_brief_work if brief else sweep.waiting
            if task.jobs or not more:
                return task

    def wanted(self, task: Task) -> bool:
        return any(
            job.first < other.wanted
            for job, demand in zip(task.jobs, task.demands, strict=True)
            for other in demand.queue.demands
        )

    def withdraw(self, task: Task) -> None:
        """Put back the runs of a task whose outcome will not be used."""
        task.sweep.flying -= task.seconds
        for job, demand in zip(task.jobs, task.demands, strict=True):
            demand.queue.give_back(job)
            self._review(demand.queue)

    def lose(self, task: Task, loss: Loss, final: bool) -> None:
        log.warning("A task of sweep %s was lost: %s", task.sweep.id, loss.reason)
        self.totals["tasks_lost"] += 1
        for demand in task.demands:
            demand.queue.suspect |= loss.suspect
        if loss.suspect and len(task.jobs) == 1:
            queue = task.demands[0].queue
            queue.kills += 1
            if final or queue.kills >= _KILLS:
                times = "" if final else f", {_KILLS} times in a row"
                self._fail(queue, task.jobs[0].first, loss.reason + times)
        self.withdraw(task)

    def revise(self, task: Task, seconds: float) -> None:
        """Replace the guesses behind a task, now that its length can be foreseen."""
        shape, *others = {demand.shape for demand in task.demands}
        if not (others or shape.timed):
            rate = seconds / max(sum(job.runs for job in task.jobs), shape.granule)
            task.sweep.backlog += shape.missing * (rate - shape.rate)
            task.sweep.flying += seconds - task.seconds
            shape.rate = rate
            task.seconds = seconds

    def settle(self, task: Task, outcome: TaskResult) -> None:
        payer = task.sweep
        spent = sum(outcome.seconds.values())
        payer.flying -= task.seconds
        payer.clock += spent - task.seconds
        self.totals["tasks"] += 1
        self.totals["worker_seconds"] += spent
        computed: Counter[str] = Counter()
        for job, demand, result in zip(task.jobs, task.demands, outcome.results, strict=True):
            queue = demand.queue
            if isinstance(result, str):
                self._fail(queue, job.first, result)
                queue.give_back(job)
            else:
                computed[job.cell.shape] += job.runs
                self.totals["runs"] += job.runs
                if queue.demands:
                    self._receive(queue, result, payer.id)
            self._review(queue)
        for shape, runs in computed.items():
            payer.time(payer.shapes[shape], runs, outcome.seconds[shape])

    def save(self) -> list[str]:
        """Store what has changed in one transaction, and return the sweeps that have ended."""
        if not (self._unsaved or self._touched):
            return []
        summaries = {sweep.id: sweep.summary() for sweep in self._touched}
        standings = {
            (sweep.id, cell): demand.progress()
            for sweep in self._touched
            for cell, demand in sweep.changed.items()
        }
        self._store.save(self._unsaved, standings, summaries)
        self.totals["stored_bytes"] += sum(batch.size for batch in self._unsaved)
        ended = [sweep.id for sweep in self._touched if sweep.ended]
        for sweep in self._touched:
            sweep.changed.clear()
        self._unsaved = []
        self._touched = set()
        for id in ended:
            self.dismiss(id)
            log.info("Sweep %s: %s", id, summaries[id]["status"])
        return ended

    def _receive(
        self, queue: CellQueue[CellDemand], batches: list[StoredBatch], payer: str
    ) -> None:
        for batch, owner in queue.receive(batches, payer):
            self._unsaved.append(batch)
            runs = decode(batch, ("metrics", "hits"))
            for demand in queue.demands:
                demand.absorb(runs, reused=owner != demand.sweep.id)
                self._touched.add(demand.sweep)

    def _fail(self, queue: CellQueue[CellDemand], first: int, error: str) -> None:
        """Fail a cell in the sweeps that need its run `first`. Later sweeps try it afresh."""
        queue.kills = 0
        for demand in queue.demands:
            if demand.wanted > first:
                demand.fail(error)
                self._touched.add(demand.sweep)

    def _review(self, queue: CellQueue[CellDemand]) -> None:
        """After any change to a cell: drop the demands that are settled, and queue the others."""
        queue.demands = [demand for demand in queue.demands if demand.missing]
        for demand in queue.demands:
            demand.wake()
        if not queue.demands and self._queues.get(queue.cell.id) is queue:
            del self._queues[queue.cell.id]
            queue.retire()
