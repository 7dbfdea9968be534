"""The tasks that are with workers: which to send, and which to take back.

News of a task touches only that task. What takes a look at them all is left to `patrol`, which goes
by the clock, and so comes no more often on a larger cluster.

A task cannot be interrupted, and some take hours. While every CPU has such a task, one spare worker
takes the brief tasks of the other sweeps.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from optsweep_services.scheduling.packing import Task
from optsweep_services.scheduling.state import SchedulerState
from optsweep_services.scheduling.sweep import ActiveSweep
from optsweep_workers.pool import Loss, News, Order, Pool
from optsweep_workers.task import TaskResult
from optsweep_workers.worker import Progress

_LONG_SECONDS = 1.2
#: The spare's task must make way for another sweep's after this long.
_TURN_SECONDS = 4.0
#: The spare is kept for this long after it was last needed.
_SPARE_SECONDS = 20.0
#: A task that no sweep wants has this long to end by itself, which spares its worker a restart.
_GRACE_SECONDS = 1.0


@dataclass(eq=False)
class Flight:
    task: Task
    kill: Callable[[], None]
    sent: float = field(default_factory=time.monotonic)
    #: When it was last known to advance.
    heard: float = field(default_factory=time.monotonic)
    progress: Progress = field(default_factory=lambda: Progress(0, 0))
    #: When to kill it, if it is no longer wanted.
    doom: float | None = None

    @property
    def age(self) -> float:
        return time.monotonic() - self.sent

    @property
    def long(self) -> bool:
        return max(self.task.length, self.age) > _LONG_SECONDS

    @property
    def seconds_left(self) -> float:
        share, seconds = self.progress
        return seconds / share - seconds if share else self.task.length - self.age


class Flights:
    """`later` has the scheduler's thread call a function."""

    def __init__(
        self, state: SchedulerState, time_limit: float, later: Callable[[Callable[[], None]], None]
    ) -> None:
        self._state = state
        self._time_limit = time_limit
        self._later = later
        #: In the order in which they were sent.
        self._flights: dict[Task, Flight] = {}
        #: Of those, the spare worker's, and the others that are known to be long.
        self._spare: Flight | None = None
        self._long: set[Flight] = set()
        self._cpus = 1
        #: While `blocked`, the sweeps that the last patrol found to have a CPU.
        self._served: set[ActiveSweep] = set()
        self._spare_until = 0.0

    def __len__(self) -> int:
        return len(self._flights)

    @property
    def blocked(self) -> bool:
        """Whether there is a long task for every CPU."""
        return len(self._long) >= self._cpus

    def wanted(self) -> list[Flight]:
        return [flight for flight in self._flights.values() if flight.doom is None]

    def dispatch(self, pool: Pool, cpus: int) -> None:
        self._cpus = cpus
        # A few more tasks than CPUs, so that a worker finds its next one waiting.
        while self._regular < cpus + 1 + cpus // 8 and not self.blocked:
            task = self._state.next_task(cpus, idle=max(cpus - self._regular, 0))
            if task is None:
                break
            flight = self._send(pool, task, spare=False)
            if flight.long:
                self._long.add(flight)
        if self.blocked:
            self._use_spare(pool)
        elif time.monotonic() > self._spare_until and not self._spare:
            pool.drop_spare()

    def patrol(self) -> None:
        """Take back the tasks that are unwanted or stuck, and see which have become long."""
        self._withdraw_unwanted()
        regular = [flight for flight in self._flights.values() if flight is not self._spare]
        self._long.update(flight for flight in regular if flight.long)
        self._served = set()
        if self.blocked:
            self._clear_the_way(regular)
            self._end_spares_turn()

    @property
    def _regular(self) -> int:
        """The number of tasks that are not the spare's."""
        return len(self) - 1 if self._spare else len(self)

    def _use_spare(self, pool: Pool) -> None:
        self._spare_until = time.monotonic() + _SPARE_SECONDS
        pool.keep_spare()
        if self._spare or not self._served:
            return
        if task := self._state.next_task(1, idle=1, brief_of=self._starved()):
            self._spare = self._send(pool, task, spare=True)

    def _starved(self) -> list[ActiveSweep]:
        sweeps = self._state.sweeps.values()
        return [sweep for sweep in sweeps if sweep not in self._served and sweep.has_brief_work]

    def _clear_the_way(self, regular: list[Flight]) -> None:
        """Tasks start in order, so those that came after a long one for each CPU would wait."""
        long_places = [place for place, flight in enumerate(regular) if flight in self._long]
        first_stuck = long_places[self._cpus - 1] + 1
        self._served = {flight.task.sweep for flight in regular[:first_stuck]}
        for flight in regular[first_stuck:]:
            if flight.task.sweep not in self._served and flight.doom is None:
                self._recall(flight)

    def _end_spares_turn(self) -> None:
        spare = self._spare
        if spare is None or spare.doom is not None or spare.age <= _TURN_SECONDS:
            return
        if any(sweep is not spare.task.sweep for sweep in self._starved()):
            for demand in spare.task.demands:
                demand.shape.overran = True
            self._recall(spare)

    def _withdraw_unwanted(self) -> None:
        for flight in list(self._flights.values()):
            if flight.doom is None and not self._state.wanted(flight.task):
                flight.doom = time.monotonic() + _GRACE_SECONDS
                self._state.withdraw(flight.task)
            elif flight.doom is not None and time.monotonic() > flight.doom:
                self._remove(flight)
                flight.kill()

    def _send(self, pool: Pool, task: Task, spare: bool) -> Flight:
        def on_news(news: News) -> None:
            self._later(partial(self._hear, task, news))

        kill = pool.send(Order(task.jobs, task.sources, self._time_limit), on_news, spare)
        self._flights[task] = Flight(task, kill)
        return self._flights[task]

    def _recall(self, flight: Flight) -> None:
        self._remove(flight)
        flight.kill()
        self._state.withdraw(flight.task)

    def _remove(self, flight: Flight) -> None:
        del self._flights[flight.task]
        self._long.discard(flight)
        if flight is self._spare:
            self._spare = None

    def _hear(self, task: Task, news: News) -> None:
        flight = self._flights.get(task)
        if flight is None:
            return
        if isinstance(news, Progress):
            self._advance(flight, news)
        else:
            self._land(flight, news)

    def _advance(self, flight: Flight, progress: Progress) -> None:
        flight.progress = progress
        flight.heard = time.monotonic()
        if progress.share and progress.seconds > 0.5 and flight.doom is None:
            self._state.revise(flight.task, progress.seconds / progress.share)

    def _land(self, flight: Flight, outcome: TaskResult | Loss) -> None:
        if flight is self._spare and isinstance(outcome, Loss):
            flight.kill()
        self._remove(flight)
        if flight.doom is not None:
            return
        if isinstance(outcome, TaskResult):
            self._state.settle(flight.task, outcome)
        elif outcome.suspect and time.monotonic() - flight.heard >= self._time_limit:
            limit = f"the time limit of {self._time_limit:g} s (OPTSWEEP_TIME_LIMIT)"
            hang = Loss(f"nothing advanced for {limit}", suspect=True)
            self._state.lose(flight.task, hang, final=True)
        else:
            self._state.lose(flight.task, outcome, final=False)
