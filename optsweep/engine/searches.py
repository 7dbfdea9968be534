"""Run a batch whose runs restart at different times, and with populations of different sizes."""

import time

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import LANES, operand, take
from optsweep.core.pulse import pulse
from optsweep.engine.batch import Batch, Watcher, best_of_first_run
from optsweep.engine.cost import BATCH_NUMBERS, start_cost
from optsweep.protocol.composite import Composite
from optsweep.protocol.method import State
from optsweep.protocol.search import Search
from optsweep.runs import Runs

Rows = NDArray[np.intp]


class Searches(Batch):
    """Each run has a plan, and those that plan the same size and kind search together.

    The smallest size goes first. So runs gather at the large ones, where idle lanes cost the most.
    """

    method: Search
    #: The kind of search under way, and what takes its steps: the method, or a part of a composite.
    _search_kind: int
    _searcher: Search

    def run(self, watch: Watcher | None = None) -> Runs:
        self._watch = watch
        self._shown = -1
        all_done = pulse.runs + self._running
        self._show()
        if start_cost(self._kind, self.cell.start):
            self.problem.value(self._start)
            self._show()
        first = self.method.plan(State(x=self._start, size=1), self.problem, self.noise)
        self._plans = {
            name: operand(part + np.zeros((len(self._start), 1, 1)))
            for name, part in vars(first).items()
        }
        sizes = self._plans["size"][:, 0, 0]
        sizes[~self.ledger.active] = 0
        composite = isinstance(self.method, Composite)
        kinds = self._plans["kind"][:, 0, 0] if composite else np.zeros_like(sizes)
        while (sizes >= 1).any():
            waiting = sizes >= 1
            size = int(sizes[waiting].min())
            rows = np.flatnonzero(waiting & (sizes < size + 1))
            self._search_kind = int(kinds[rows].min())
            rows = rows[kinds[rows] == self._search_kind]
            together = LANES * max(1, BATCH_NUMBERS // (LANES * size * self.problem.m))
            for some in np.split(rows, range(together, len(rows), together)):
                finished = self._search(some, size)
                sizes[np.setdiff1d(some, finished, assume_unique=True)] = 0
                self._replan(finished)
        self.recorder.end_at_best(self._start)
        pulse.runs = all_done
        return self.recorder.results(time.thread_time() - self._began)

    def _search(self, rows: Rows, size: int) -> Rows:
        """Make a search of each run. Return those that may make another."""
        ledger = self.ledger
        state = self._plan_of(rows).replace(size=size, t=0)
        finished = np.zeros(len(self._start), bool)
        began = ledger.asked
        self.noise.begin(1)
        state = self._searcher.init(state, self.problem, self.noise)
        self._show()
        while state.t < self.cell.steps:
            running = int(np.count_nonzero(ledger.active))
            if not running:
                break
            self._running = running
            before = ledger.asked
            state = self._drop_idle_lanes(state)
            self.noise.begin(state.t + 2)
            state = self._searcher.step(state, self.problem, self.noise).replace(t=state.t + 1)
            done = getattr(state, "done", 0)
            if np.count_nonzero(done):
                lanes = np.flatnonzero(np.logical_and(np.ravel(done), ledger.active))
                ledger.active[lanes] = False
                finished[ledger.rows[lanes]] = True
                for name in self._searcher.kept:
                    self._plans[name][ledger.rows[lanes]] = getattr(state, name)[lanes]
                # A run's next search draws the noise of the steps after this one's.
                self._runs[ledger.rows[lanes]] += np.uint64((state.t + 2) << 32)
            self._show()
            pulse.beats += 1
            pulse.runs += running * (ledger.asked - before) * ledger.prices[1] / self.cell.steps
        if ledger.asked == began:
            raise ValueError("a search ended without evaluating anything, so it would never stop")
        return np.flatnonzero(finished)

    def _replan(self, rows: Rows) -> None:
        if not len(rows):
            return
        last = self._plan_of(rows)
        self.noise.begin(0)
        x = self.problem.instances.project(self.noise.uniform(*self.problem.start))
        plan = self.method.replan(last.replace(x=x), self.problem, self.noise)
        for name, part in vars(plan).items():
            whole = self._plans.get(name)
            if whole is None:
                raise ValueError(f"replan sets {name}, so plan must give it a first value")
            whole[rows] = np.broadcast_to(part, (len(x), *whole.shape[1:]))[: len(rows)]

    def _plan_of(self, rows: Rows) -> State:
        self._select(rows)
        return State(**{name: take(part, self.ledger.rows) for name, part in self._plans.items()})

    def _select(self, rows: Rows) -> None:
        super()._select(rows)
        self._searcher = self.method
        if isinstance(self.method, Composite):
            self._searcher = self.method.search_of(self._search_kind)

    def _show(self) -> None:
        if not self._watch:
            return
        spent = int(self.ledger.spent[0].sum())
        if spent > self._shown:
            self._shown = spent
            self._watch(spent, *best_of_first_run(self.problem, self._start))
