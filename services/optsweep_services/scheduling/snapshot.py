"""What the scheduler tells other threads. It makes a new snapshot, and never changes an old one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

from optsweep_services.scheduling.flights import Flight
from optsweep_services.scheduling.sweep import ActiveSweep


class Totals(NamedTuple):
    """Since the server started."""

    runs: int = 0
    tasks: int = 0
    tasks_lost: int = 0
    worker_seconds: float = 0.0
    stored_bytes: int = 0


class Forecast(NamedTuple):
    """Where an unfinished sweep stands, with its tasks in flight.

    Attributes:
        runs: those that are done, and those under way by the share of each that is done.
        unspent: the CPU seconds that it still needs.
        foreseeable: whether `unspent` includes all its rounds to come.
        longest: the seconds until the last of its present tasks ends.
        held_up: whether it has to wait for other sweeps' long tasks to end.
    """

    runs: float
    unspent: float
    foreseeable: bool
    longest: float
    held_up: bool


@dataclass(frozen=True)
class Snapshot:
    #: Why results cannot be stored just now.
    trouble: str | None = None
    totals: Totals = field(default_factory=Totals)
    tasks_in_flight: int = 0
    forecasts: Mapping[str, Forecast] = field(default_factory=dict)

    def seconds_left(self, sweep: str, cpus: int) -> float | None:
        own = self.forecasts[sweep]
        if own.held_up or not own.foreseeable:
            return None
        # Sharing fairly, every other sweep gets as much as this one, or all that it needs.
        ahead = sum(min(other.unspent, own.unspent) for other in self.forecasts.values())
        return round(max(ahead / cpus, own.longest), 1)


@dataclass
class _UnderWay:
    runs: float = 0.0
    #: The CPU seconds that those runs stand for.
    spent: float = 0.0
    longest: float = 0.0


def forecasts(
    sweeps: Iterable[ActiveSweep], flights: Iterable[Flight] = (), blocked: bool = False
) -> Mapping[str, Forecast]:
    """While the CPUs are `blocked`, a sweep that none of the `flights` serves is held up."""
    under_way = _under_way(flights)
    found = {}
    for sweep in sweeps:
        own = under_way.get(sweep, _UnderWay())
        found[sweep.id] = Forecast(
            runs=sweep.runs_done + own.runs,
            unspent=max(sweep.backlog - own.spent, 0) + sweep.later,
            foreseeable=sweep.foreseeable,
            longest=own.longest,
            held_up=blocked and sweep not in under_way,
        )
    return MappingProxyType(found)


def _under_way(flights: Iterable[Flight]) -> dict[ActiveSweep, _UnderWay]:
    found: dict[ActiveSweep, _UnderWay] = defaultdict(_UnderWay)
    seen = set()
    for flight in flights:
        left = flight.seconds_left
        for job, demand in zip(flight.task.jobs, flight.task.demands, strict=True):
            runs = flight.progress.share * job.runs
            if demand.queue not in seen:
                seen.add(demand.queue)
                runs += demand.queue.held_runs
            for sharer in demand.queue.demands:
                counted = min(runs, sharer.missing)
                own = found[sharer.sweep]
                own.runs += counted
                own.spent += counted * sharer.shape.rate
                own.longest = max(own.longest, left)
    return found
