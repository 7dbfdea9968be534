"""The scheduler's accounts: which sweeps want which cells, and what has yet to be saved."""

import logging
from collections import Counter

from optsweep.codec import Batch, decode
from optsweep.schemas import UNFINISHED
from optsweep_db.store import Store
from optsweep_services.scheduling.packing import Task, next_task
from optsweep_services.scheduling.sweep import ActiveSweep
from optsweep_services.scheduling.work import Work
from optsweep_workers.pool import Loss
from optsweep_workers.task import Outcome

log = logging.getLogger("optsweep")

#: A cell fails when this many workers in a row have died with no other cell in their task.
_KILLS = 3


class Books:
    """Memory runs ahead of the database, and `save` brings that level, now or after an outage."""

    def __init__(self, store: Store) -> None:
        self.sweeps: dict[str, ActiveSweep] = {}
        self.totals: Counter[str] = Counter()
        self._store = store
        self._works: dict[str, Work] = {}
        self._unsaved: list[Batch] = []
        self._clock = 0.0
        self._touched: set[ActiveSweep] = set()

    def admit(self, sweep: ActiveSweep) -> None:
        """Start on a sweep. Call `save` first, so that the database has all that memory has."""
        if sweep.id in self.sweeps or self._store.summary(sweep.id).status not in UNFINISHED:
            return
        sweep.catch_up(self._store)
        for id, stake in sweep.stakes.items():
            if stake.missing and stake.group.error:
                stake.fail(stake.group.error)
            if stake.missing:
                if id not in self._works:
                    self._works[id] = Work(stake.cell, stake.tally.runs)
                stake.work = self._works[id]
                stake.work.stakes.append(stake)
                stake.wake()
        self.sweeps[sweep.id] = sweep
        self._touched.add(sweep)

    def dismiss(self, id: str) -> None:
        if sweep := self.sweeps.pop(id, None):
            self._touched.discard(sweep)
            for cell, stake in sweep.stakes.items():
                if (work := self._works.get(cell)) and stake in work.stakes:
                    work.stakes.remove(stake)
                    self._review(work)
            sweep.stakes.clear()  # They refer to it, and would wait for the cycle collector.

    def forget(self, cells: set[str]) -> None:
        self._unsaved = [batch for batch in self._unsaved if batch.cell not in cells]

    def next_task(self, cpus: int, idle: int = 0) -> Task | None:
        """Cut a task for the sweep that has had the least CPU time while it was waiting."""
        while ready := [sweep for sweep in self.sweeps.values() if sweep.waiting]:
            sweep = min(ready, key=lambda sweep: sweep.clock)
            if (task := next_task(sweep, cpus, idle)).jobs:
                self._clock = max(self._clock, sweep.clock)
                sweep.clock = self._clock + task.seconds
                sweep.flying += task.seconds
                if not sweep.started:
                    sweep.started = True
                    self._touched.add(sweep)
                return task
        return None

    def wanted(self, task: Task) -> bool:
        return any(
            job.first < other.wanted
            for job, stake in zip(task.jobs, task.stakes, strict=True)
            for other in stake.work.stakes
        )

    def withdraw(self, task: Task) -> None:
        """Put back the runs of a task whose outcome will not be used."""
        task.sweep.flying -= task.seconds
        for job, stake in zip(task.jobs, task.stakes, strict=True):
            stake.work.give_back(job)
            self._review(stake.work)

    def lose(self, task: Task, loss: Loss, final: bool) -> None:
        log.warning("A task of sweep %s was lost: %s", task.sweep.id, loss.reason)
        self.totals["tasks_lost"] += 1
        for stake in task.stakes:
            stake.work.suspect |= loss.suspect
        if loss.suspect and len(task.jobs) == 1:
            work = task.stakes[0].work
            work.kills += 1
            if final or work.kills >= _KILLS:
                times = "" if final else f", {_KILLS} times in a row"
                self._fail(work, task.jobs[0].first, loss.reason + times)
        self.withdraw(task)

    def settle(self, task: Task, outcome: Outcome) -> None:
        payer, spent = task.sweep, sum(outcome.seconds.values())
        payer.flying -= task.seconds
        payer.clock += spent - task.seconds
        self.totals.update(tasks=1)
        self.totals["worker_seconds"] += spent  # type: ignore[assignment]
        computed: Counter[str] = Counter()
        for job, stake, result in zip(task.jobs, task.stakes, outcome.results, strict=True):
            work = stake.work
            if isinstance(result, str):
                self._fail(work, job.first, result)
                work.give_back(job)
            else:
                computed[job.cell.shape] += job.runs
                self.totals["runs"] += job.runs
                if work.stakes:
                    self._receive(work, result, payer.id)
            self._review(work)
        for shape, runs in computed.items():
            payer.time(payer.groups[shape], runs, outcome.seconds[shape])

    def save(self) -> list[str]:
        """Store what has changed in one transaction, and return the sweeps that have ended."""
        if not (self._unsaved or self._touched):
            return []
        summaries = {sweep.id: sweep.summary() for sweep in self._touched}
        standings = {
            (sweep.id, cell): stake.standing()
            for sweep in self._touched
            for cell, stake in sweep.changed.items()
        }
        self._store.save(self._unsaved, standings, summaries)
        self.totals["stored_bytes"] += sum(batch.size for batch in self._unsaved)
        ended = [sweep.id for sweep in self._touched if not sweep.open]
        for sweep in self._touched:
            sweep.changed.clear()
        self._unsaved, self._touched = [], set()
        for id in ended:
            self.dismiss(id)
            log.info("Sweep %s: %s", id, summaries[id]["status"])
        return ended

    def _receive(self, work: Work, batches: list[Batch], payer: str) -> None:
        for batch, owner in work.receive(batches, payer):
            self._unsaved.append(batch)
            runs = decode(batch, ("metrics", "hits"))
            for stake in work.stakes:
                stake.absorb(runs, reused=owner != stake.sweep.id)
                self._touched.add(stake.sweep)

    def _fail(self, work: Work, first: int, error: str) -> None:
        """Fail a cell in the sweeps that need its run `first`. Later sweeps try it afresh."""
        work.kills = 0
        for stake in work.stakes:
            if stake.wanted > first:
                stake.fail(error)
                self._touched.add(stake.sweep)

    def _review(self, work: Work) -> None:
        """After any change to a cell: drop the stakes that are settled, and queue the others."""
        work.stakes = [stake for stake in work.stakes if stake.missing]
        for stake in work.stakes:
            stake.wake()
        if not work.stakes and self._works.get(work.cell.id) is work:
            del self._works[work.cell.id]
            work.retire()
