"""The thread that keeps the workers busy and the database current.

All of the accounts belong to this one thread. Others hand it functions to call, and read only the
snapshots that it publishes.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from types import MappingProxyType

from optsweep.core.errors import OptsweepError, SpecError
from optsweep.planning.plan import Plan
from optsweep.service_errors import DiskFull, NotFound, Unavailable
from optsweep_db.store import Store
from optsweep_services.scheduling.flights import Flights
from optsweep_services.scheduling.rounds import Rounds
from optsweep_services.scheduling.shape_cost import SourcesFor
from optsweep_services.scheduling.snapshot import Snapshot, Totals, forecasts
from optsweep_services.scheduling.state import SchedulerState
from optsweep_services.scheduling.sweep import ActiveSweep
from optsweep_workers.pool import Pool

log = logging.getLogger("optsweep")

#: At shutdown, running tasks have this long to deliver.
_DRAIN_SECONDS = 2.0
#: Between two looks at all the tasks in flight.
_PATROL_SECONDS = 0.2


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
        self.snapshot = Snapshot()
        self._store = store
        self._pool = pool
        self._code_of = code_of
        self._rounds = rounds
        self._on_end = on_end
        self._on_failure = on_failure
        self._calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._state = SchedulerState(store)
        self._flights = Flights(self._state, time_limit, self._calls.put)
        self._forecasts = self.snapshot.forecasts
        self._patrol_at = 0.0
        self._trouble: str | None = None
        self._recovered = pool is None
        self._stop_at: float | None = None
        self._thread = threading.Thread(target=self._run, name="scheduler", daemon=True)
        self._thread.start()

    def admit(self, sweep: ActiveSweep) -> None:
        def admit() -> None:
            self._save()
            self._state.admit(sweep)
            self._dispatch()
            self._forecasts = MappingProxyType({**self._forecasts, **forecasts([sweep])})
            self._save()

        self._call(admit)

    def cancel(self, sweep: str) -> None:
        def cancel() -> None:
            if not self._trouble:
                self._save()
            self._store.cancel(sweep)
            self._dismiss(sweep)

        self._call(cancel)

    def delete(self, sweep: str) -> None:
        def delete() -> None:
            self._state.forget(set(self._store.delete(sweep)))
            self._dismiss(sweep)

        self._call(delete)

    @contextmanager
    def holding(self, id: str, cells: set[str]) -> Iterator[None]:
        """Set aside a sweep and all that use these cells, so that the caller may add runs."""

        def hold() -> None:
            self._save()
            self._state.held = cells | {id}
            for sweep in list(self._state.sweeps.values()):
                if self._state.is_held(sweep):
                    self._dismiss(sweep.id)

        def release() -> None:
            self._state.held = set()

        self._call(hold)
        try:
            yield
        finally:
            self._calls.put(release)
            self.recover()

    def recover(self) -> None:
        """Bring memory in line with the database, after a write whose fate is unknown."""

        def doubt() -> None:
            self._recovered = self._pool is None

        self._calls.put(doubt)

    def wake(self) -> None:
        self._calls.put(lambda: None)

    def close(self) -> None:
        def drain() -> None:
            self._stop_at = time.monotonic() + _DRAIN_SECONDS

        self._calls.put(drain)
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
            while not self._drained():
                self._take_calls()
                self._dispatch()
                self._keep_database_current()
                if time.monotonic() >= self._patrol_at:
                    self._patrol()
                self._publish()
        except Exception as error:
            self._on_failure(error)

    def _drained(self) -> bool:
        if self._stop_at is None:
            return False
        return time.monotonic() >= self._stop_at or not self._flights.wanted()

    def _take_calls(self) -> None:
        """Wait for a call, or until a patrol is due, and then make all the calls that have come."""
        patience = max(self._patrol_at - time.monotonic(), 0) if self._flights else 1
        try:
            first = self._calls.get(timeout=patience)
        except queue.Empty:
            return
        first()
        for _ in range(self._calls.qsize()):
            self._calls.get()()

    def _keep_database_current(self) -> None:
        try:
            self._save()
            if self._trouble or not self._flights:
                self._store.database.keep()
            if not self._recovered:
                self._recover()
        except (Unavailable, DiskFull) as error:
            if str(error) != self._trouble:
                log.error("Sweeps are paused: %s", error)
            self._trouble = str(error)
        else:
            if self._trouble:
                log.info("The database works again")
                self.wake()
            self._trouble = None

    def _patrol(self) -> None:
        flights = self._flights
        flights.patrol()
        self._dispatch()
        self._forecasts = forecasts(self._state.sweeps.values(), flights.wanted(), flights.blocked)
        self._patrol_at = time.monotonic() + _PATROL_SECONDS

    def _publish(self) -> None:
        totals = Totals(**self._state.totals)
        self.snapshot = Snapshot(self._trouble, totals, len(self._flights), self._forecasts)

    def _save(self) -> None:
        self._publish()  # Whoever finds results in the database also finds them in the totals.
        for id in self._state.save():
            self._dismiss(id)
        for sweep in self._state.sweeps.values():
            if sweep.plan and not sweep.incomplete and self._pool:
                self._rounds.begin(sweep, self._hear_of_round)

    def _hear_of_round(self, last: ActiveSweep, plan: Plan | Exception) -> None:
        """This is called in the round's own thread."""
        self._calls.put(partial(self._go_on, last, plan))

    def _go_on(self, last: ActiveSweep, plan: Plan | Exception) -> None:
        """Begin a search's next round, unless the sweep was set aside while that was chosen."""
        if self._state.sweeps.get(last.id) is not last:
            return
        try:
            self._save()
            if isinstance(plan, Exception):
                raise plan
            self._rounds.keep(last.id, plan)
            following = last.followed_by(plan)
            self._state.dismiss(last.id)
            self._state.admit(following)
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
        for id in self._state.sweeps.keys() - unfinished:
            self._dismiss(id)
        for id in unfinished:
            if id not in self._state.sweeps:
                log.info("Sweep %s: continuing", id)
                with suppress(NotFound):
                    self._continue(id)
        self._recovered = True
        self.wake()

    def _continue(self, id: str) -> None:
        try:
            plan = self._store.plan(id)
            standings = self._store.standings(id)
            self._state.admit(ActiveSweep(id, plan, standings, self._code_of(id)))
        except SpecError as error:  # Else one such sweep would keep the server from starting.
            self._fail(id, f"this version of optsweep refuses its spec: {error}")

    def _fail(self, id: str, why: str) -> None:
        self._store.save([], {}, {id: {"status": "failed", "error": why, "finished": time.time()}})

    def _dismiss(self, sweep: str) -> None:
        self._state.dismiss(sweep)
        self._rounds.forget(sweep)
        self._on_end(sweep)

    def _dispatch(self) -> None:
        pool = self._pool
        if pool is None or self._trouble or self._stop_at:
            return
        pool.expect(sum(sweep.backlog + sweep.later for sweep in self._state.sweeps.values()))
        if pool.cluster and pool.cluster.cpus:
            self._flights.dispatch(pool, pool.cluster.cpus)
