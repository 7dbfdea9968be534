"""The tasks that are with workers: which to send, which to take back, and how far they have come.

A task cannot be interrupted, and some take hours. While every CPU has such a task, one spare worker
takes the brief tasks of the other sweeps.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from optsweep_services.scheduling.packing import Task
from optsweep_services.scheduling.state import SchedulerState
from optsweep_services.scheduling.sweep import ActiveSweep, Outlook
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


@dataclass
class _Flight:
    task: Task
    kill: Callable[[], None]
    spare: bool
    sent: float = field(default_factory=time.monotonic)
    #: When it was last known to advance.
    heard: float = field(default_factory=time.monotonic)
    progress: tuple[float, float] = 0, 0
    #: When to kill it, if it is no longer wanted.
    doom: float | None = None

    @property
    def age(self) -> float:
        return time.monotonic() - self.sent

    @property
    def long(self) -> bool:
        return not self.spare and max(self.task.length, self.age) > _LONG_SECONDS


class Flights:
    """`later` has the scheduler's thread call a function."""

    def __init__(
        self, state: SchedulerState, time_limit: float, later: Callable[[Callable[[], None]], None]
    ) -> None:
        self._state, self._time_limit, self._later = state, time_limit, later
        self._flights: dict[int, _Flight] = {}
        self._blocked = False
        self._spare_until = 0.0

    def __len__(self) -> int:
        return len(self._flights)

    @property
    def wanted(self) -> bool:
        return any(flight.doom is None for flight in self._flights.values())

    def dispatch(self, pool: Pool, cpus: int) -> None:
        def regular() -> list[_Flight]:
            return [flight for flight in self._flights.values() if not flight.spare]

        def blocked() -> bool:
            return sum(flight.long for flight in regular()) >= cpus

        # A few more tasks than CPUs, so that a worker finds its next one waiting.
        while (count := len(regular())) < cpus + 1 + cpus // 8 and not blocked():
            if not (task := self._state.next_task(cpus, idle=max(cpus - count, 0))):
                break
            self._send(pool, task, spare=False)
        self._blocked = blocked()
        if self._blocked:
            self._spare_until = time.monotonic() + _SPARE_SECONDS
            pool.keep_spare()
            self._use_spare(pool, regular(), cpus)
        elif time.monotonic() > self._spare_until and len(regular()) == len(self):
            pool.drop_spare()

    def _use_spare(self, pool: Pool, regular: list[_Flight], cpus: int) -> None:
        """Tasks start in order, so those that came after a long one for each CPU must wait."""
        last = [place for place, flight in enumerate(regular) if flight.long][cpus - 1]
        served = {flight.task.sweep for flight in regular[: last + 1]}
        for flight in regular[last + 1 :]:
            if flight.task.sweep not in served and flight.doom is None:
                self._recall(flight)
        starved = [s for s in self._state.sweeps.values() if s not in served and s.has_brief_work]
        for flight in [flight for flight in self._flights.values() if flight.spare]:
            others = any(sweep is not flight.task.sweep for sweep in starved)
            if not (others and flight.age > _TURN_SECONDS and flight.doom is None):
                return
            for demand in flight.task.demands:
                demand.shape.overran = True
            self._recall(flight)
            pool.keep_spare()
        if task := self._state.next_task(1, idle=1, brief_of=starved):
            self._send(pool, task, spare=True)

    def withdraw_unwanted(self) -> None:
        for key, flight in list(self._flights.items()):
            if flight.doom is None and not self._state.wanted(flight.task):
                flight.doom = time.monotonic() + _GRACE_SECONDS
                self._state.withdraw(flight.task)
            elif flight.doom is not None and time.monotonic() > flight.doom:
                self._flights.pop(key).kill()

    def survey(self) -> None:
        """Tell each sweep what it has under way."""
        outlooks: dict[ActiveSweep, Outlook] = defaultdict(Outlook)
        queues = set()
        for flight in (flight for flight in self._flights.values() if flight.doom is None):
            task, (share, seconds) = flight.task, flight.progress
            left = seconds / share - seconds if share else task.length - flight.age
            for job, demand in zip(task.jobs, task.demands, strict=True):
                runs = share * job.runs + demand.queue.held * (demand.queue not in queues)
                queues.add(demand.queue)
                for sharer in demand.queue.demands:
                    outlook, counted = outlooks[sharer.sweep], min(runs, sharer.missing)
                    outlook.runs += counted
                    outlook.spent += counted * sharer.shape.rate
                    outlook.longest = max(outlook.longest, left)
        for sweep in self._state.sweeps.values():
            sweep.outlook = outlooks.get(sweep) or Outlook(held_up=self._blocked)

    def _send(self, pool: Pool, task: Task, spare: bool) -> None:
        def on_news(news: News) -> None:
            self._later(partial(self._hear, task, news))

        kill = pool.send(Order(task.jobs, task.sources, self._time_limit), on_news, spare)
        self._flights[id(task)] = _Flight(task, kill, spare)

    def _recall(self, flight: _Flight) -> None:
        self._flights.pop(id(flight.task)).kill()
        self._state.withdraw(flight.task)

    def _hear(self, task: Task, news: News) -> None:
        if (flight := self._flights.get(id(task))) is None:
            return
        if isinstance(news, Progress):
            flight.progress, flight.heard = news, time.monotonic()
            if news.share and news.seconds > 0.5 and flight.doom is None:
                self._state.revise(task, news.seconds / news.share)
            return
        del self._flights[id(task)]
        if flight.spare and isinstance(news, Loss):
            flight.kill()
        if flight.doom is not None:
            return
        if isinstance(news, TaskResult):
            self._state.settle(task, news)
        elif news.suspect and time.monotonic() - flight.heard >= self._time_limit:
            limit = f"the time limit of {self._time_limit:g} s (OPTSWEEP_TIME_LIMIT)"
            self._state.lose(task, Loss(f"nothing advanced for {limit}", suspect=True), final=True)
        else:
            self._state.lose(task, news, final=False)
