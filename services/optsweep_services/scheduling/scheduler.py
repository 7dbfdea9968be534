"""The thread that keeps the workers busy and the database current.

All of the scheduling state belongs to this one thread. Others hand it functions to call.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial

from optsweep.core.errors import OptsweepError, SpecError
from optsweep.planning.plan import Plan
from optsweep.service_errors import DiskFull, NotFound, Unavailable
from optsweep_db.store import Store
from optsweep_services.scheduling.flights import Flights
from optsweep_services.scheduling.rounds import Rounds
from optsweep_services.scheduling.shape_cost import SourcesFor
from optsweep_services.scheduling.state import SchedulerState
from optsweep_services.scheduling.sweep import ActiveSweep
from optsweep_workers.pool import Pool

log = logging.getLogger("optsweep")

#: At shutdown, running tasks have this long to deliver.
_DRAIN_SECONDS = 2.0


class Scheduler:
    """Without a pool, it starts nothing, but can still cancel and delete."""

    def __init__(
        self,
        store: Store,
        pool: Pool | None,
        code_of: Callable[[str], SourcesFor],
        rounds: Rounds,
        time_limit: float,
        on_end: Callable[[str], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self.state = SchedulerState(store)
        #: Why results cannot be stored just now.
        self.trouble: str | None = None
        self._store, self._pool, self._code_of = store, pool, code_of
        self._rounds, self._on_end, self._on_failure = rounds, on_end, on_failure
        self._calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.flights = Flights(self.state, time_limit, self._calls.put)
        self._recovered = pool is None
        self._stop_at: float | None = None
        self._thread = threading.Thread(target=self._run, name="scheduler", daemon=True)
        self._thread.start()

    def admit(self, sweep: ActiveSweep) -> None:
        def admit() -> None:
            self._save()
            self.state.admit(sweep)
            self._dispatch()
            self._save()

        self._call(admit)

    def cancel(self, sweep: str) -> None:
        def cancel() -> None:
            if not self.trouble:
                self._save()
            self._store.cancel(sweep)
            self._dismiss(sweep)

        self._call(cancel)

    def delete(self, sweep: str) -> None:
        def delete() -> None:
            self.state.forget(set(self._store.delete(sweep)))
            self._dismiss(sweep)

        self._call(delete)

    @contextmanager
    def holding(self, id: str, cells: set[str]) -> Iterator[None]:
        """Set aside a sweep and all that use these cells, so that the caller may add runs."""

        def hold() -> None:
            self._save()
            self.state.held = cells | {id}
            for sweep in list(self.state.sweeps.values()):
                if self.state.is_held(sweep):
                    self._dismiss(sweep.id)

        self._call(hold)
        try:
            yield
        finally:
            self._calls.put(lambda: setattr(self.state, "held", set()))
            self.recover()

    def recover(self) -> None:
        """Bring memory in line with the database, after a write whose fate is unknown."""
        self._calls.put(lambda: setattr(self, "_recovered", self._pool is None))

    def wake(self) -> None:
        self._calls.put(lambda: None)

    def close(self) -> None:
        self._stop_at = time.monotonic() + _DRAIN_SECONDS
        self.wake()
        self._thread.join()

    def _call(self, function: Callable[[], None]) -> None:
        done: Future[None] = Future()

        def attempt() -> None:
            try:
                function()
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

        self._calls.put(attempt)
        while self._thread.is_alive() or done.done():
            try:
                return done.result(timeout=1)
            except TimeoutError:
                continue
        raise Unavailable("the server is stopping")

    def _run(self) -> None:
        try:
            while self._stop_at is None or (
                self.flights.wanted and time.monotonic() < self._stop_at
            ):
                self._step()
        except Exception as error:
            self._on_failure(error)

    def _step(self) -> None:
        try:
            self._calls.get(timeout=0.2 if self.flights or self._stop_at else 1)()
            for _ in range(self._calls.qsize()):
                self._calls.get()()
        except queue.Empty:
            pass
        self._dispatch()
        self.flights.withdraw_unwanted()
        try:
            self._save()
            if self.trouble or not self.flights:
                self._store.database.keep()
            if not self._recovered:
                self._recover()
        except (Unavailable, DiskFull) as error:
            if str(error) != self.trouble:
                log.error("Sweeps are paused: %s", error)
            self.trouble = str(error)
        else:
            if self.trouble:
                log.info("The database works again")
                self.wake()
            self.trouble = None

    def _save(self) -> None:
        for sweep in self.state.save():
            self._dismiss(sweep)
        for waiting in self.state.sweeps.values():
            if waiting.plan and not waiting.open and self._pool:
                self._rounds.begin(
                    waiting, lambda *ending: self._calls.put(partial(self._go_on, *ending))
                )
        self.flights.withdraw_unwanted()
        self.flights.survey()

    def _go_on(self, last: ActiveSweep, plan: Plan | Exception) -> None:
        """Begin a search's next round, unless the sweep was set aside while that was chosen."""
        if self.state.sweeps.get(last.id) is not last:
            return
        try:
            self._save()
            if isinstance(plan, Exception):
                raise plan
            self._rounds.keep(last.id, plan)
            following = last.followed_by(plan)
            self.state.dismiss(last.id)
            self.state.admit(following)
        except (Unavailable, DiskFull):
            self._dismiss(last.id)
            self._recovered = False
        except OptsweepError as error:
            self._dismiss(last.id)
            self._recovered = False
            with suppress(Unavailable, DiskFull):
                self._fail(last.id, f"the search could not go on: {error}")

    def _recover(self) -> None:
        """What is left to do is what the database lacks: this is also the normal start."""
        unfinished = self._store.unfinished()
        for id in self.state.sweeps.keys() - unfinished:
            self._dismiss(id)
        for id in unfinished:
            if id not in self.state.sweeps:
                log.info("Sweep %s: continuing", id)
                with suppress(NotFound):
                    self._continue(id)
        self._recovered = True
        self.wake()

    def _continue(self, id: str) -> None:
        try:
            plan, standings = self._store.plan(id), self._store.standings(id)
            self.state.admit(ActiveSweep(id, plan, standings, self._code_of(id)))
        except SpecError as error:  # Else one such sweep would keep the server from starting.
            self._fail(id, f"this version of optsweep refuses its spec: {error}")

    def _fail(self, id: str, why: str) -> None:
        self._store.save([], {}, {id: {"status": "failed", "error": why, "finished": time.time()}})

    def _dismiss(self, sweep: str) -> None:
        self.state.dismiss(sweep)
        self._rounds.forget(sweep)
        self.flights.withdraw_unwanted()
        self._on_end(sweep)

    def _dispatch(self) -> None:
        if not (pool := self._pool) or self.trouble or self._stop_at:
            return
        pool.expect(sum(sweep.backlog + sweep.later for sweep in self.state.sweeps.values()))
        if pool.cluster and pool.cluster.cpus:
            self.flights.dispatch(pool, pool.cluster.cpus)
