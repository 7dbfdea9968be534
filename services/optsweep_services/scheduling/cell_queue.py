"""The state of one cell's computation, shared by every sweep that wants its runs."""

import bisect
from typing import Generic, TypeVar

from optsweep.codec import StoredBatch
from optsweep.core.cell import Cell, Job

Demand = TypeVar("Demand")

#: No new runs of a cell are started while this much of it waits for an earlier task.
_HELD_BYTES = 64 * 2**20


class CellQueue(Generic[Demand]):
    """Hands out each run of a cell once, and puts the results back in order.

    Runs are stored only in order. So a cell in the database is always its first n runs, whatever
    crashed and whenever, and a partial result is not biased towards the runs that finish fast.
    """

    def __init__(self, cell: Cell, stored: int) -> None:
        self.cell = cell
        self.demands: list[Demand] = []
        self.stored = stored
        self.started = stored
        #: Was in a task whose worker died, so its next tasks hold no other cell.
        self.suspect = False
        #: Workers that it has killed since it last made progress.
        self.kills = 0
        #: The runs that are computed, and wait for earlier ones.
        self.held_runs = 0
        self._held_bytes = 0
        self._returned: list[tuple[int, int]] = []
        self._held: dict[int, tuple[StoredBatch, str]] = {}

    def available(self, wanted: int) -> range:
        """The next stretch of the first `wanted` runs that no task has."""
        if self._returned:
            first, stop = self._returned[0]
            return range(first, min(stop, wanted))
        if self._held_bytes > _HELD_BYTES:
            return range(0)
        return range(self.started, wanted)

    def claim(self, runs: range) -> Job:
        """Take the start of what is `available`."""
        if self._returned:
            _, stop = self._returned.pop(0)
            if runs.stop < stop:
                self._returned.insert(0, (runs.stop, stop))
        else:
            self.started = runs.stop
        return Job(self.cell, runs.start, len(runs))

    def give_back(self, job: Job) -> None:
        bisect.insort(self._returned, (job.first, job.first + job.runs))

    def receive(self, batches: list[StoredBatch], payer: str) -> list[tuple[StoredBatch, str]]:
        """Return the batches that can be stored now, each with the sweep it was computed for."""
        for batch in batches:
            self._held[batch.first] = batch, payer
            self._count_held(batch, +1)
        ready = []
        while self.stored in self._held:
            batch, owner = self._held.pop(self.stored)
            self._count_held(batch, -1)
            ready.append((batch, owner))
            self.stored = batch.stop
        if ready:
            self.suspect = False
            self.kills = 0
        return ready

    def retire(self) -> None:
        """No sweep wants the cell now. One that comes later starts from the database."""
        self._held.clear()
        self.held_runs = 0
        self._held_bytes = 0

    def _count_held(self, batch: StoredBatch, sign: int) -> None:
        self.held_runs += sign * (batch.stop - batch.first)
        self._held_bytes += sign * batch.size
