"""An unfinished sweep in memory: what it has of each cell, and what it still wants."""

import time
from collections import Counter, deque
from typing import Any

from optsweep.runs import Runs
from optsweep.spec.model import AdaptiveRuns
from optsweep.spec.plan import Entry, Plan
from optsweep.statistics.adaptive import runs_wanted
from optsweep.statistics.tally import tally
from optsweep_db.store import Standing, Store
from optsweep_services.reading import read_runs
from optsweep_services.scheduling.group import Group
from optsweep_services.scheduling.work import Work


class Stake:
    """One sweep's claim on one cell."""

    work: Work
    group: Group

    def __init__(self, sweep: "ActiveSweep", entry: Entry, standing: Standing) -> None:
        self.sweep = sweep
        self.cell, self.rule = entry.cell, entry.rule
        self.wanted, self.reused, self.error, self.tally = standing
        self.queued = False

    @property
    def missing(self) -> int:
        return 0 if self.error else self.wanted - self.tally.runs

    def standing(self) -> Standing:
        return Standing(self.wanted, self.reused, self.error, self.tally)

    def absorb(self, runs: Runs, reused: bool) -> None:
        """Count those of `runs` that come next and are wanted."""
        spec = self.sweep.spec
        self.sweep.count(self, -1)
        while self.missing and 0 <= (start := self.tally.runs - runs.first) < len(runs):
            rows = slice(start, start + self.missing)
            part = tally(runs.part(rows, self.tally.runs), self.rule, self.cell)
            self.tally = self.tally.plus(part)
            self.reused += part.runs * reused
            if not self.missing and isinstance(spec.runs, AdaptiveRuns):
                self.wanted = runs_wanted(spec.runs, self.tally.runs, self.tally.successes)
        self.sweep.count(self, +1)

    def fail(self, error: str) -> None:
        self.sweep.count(self, -1)
        self.error = error
        self.sweep.count(self, +1)

    def wake(self) -> None:
        """Queue for tasks, if there is anything to start."""
        if self.missing and not self.queued and self.work.available(self.wanted):
            if not self.group.waiting:
                self.sweep.waiting.append(self.group)
            self.group.waiting.append(self)
            self.queued = True


class ActiveSweep:
    """Totals are kept up as stakes change, so that no step takes longer with more cells."""

    def __init__(self, id: str, plan: Plan, standings: dict[str, Standing]) -> None:
        self.id = id
        self.spec = plan.spec
        self.waiting: deque[Group] = deque()
        self.changed: dict[str, Stake] = {}
        self.started = False
        #: Estimated CPU seconds: of all that is missing, and of the part of that in tasks now.
        self.backlog = self.flying = 0.0
        #: Advances by the CPU seconds that it is given. The sweep furthest behind goes next.
        self.clock = 0.0
        self.open = self._total = self._done = self._reused = self._failed = 0
        self._error: str | None = None
        self.stakes: dict[str, Stake] = {}
        self.groups: dict[str, Group] = {}
        for entry in _interleaved(plan):
            cell = entry.cell
            stake = self.stakes[cell.id] = Stake(self, entry, standings[cell.id])
            if cell.shape not in self.groups:
                self.groups[cell.shape] = Group(cell)
            stake.group = self.groups[cell.shape]
            self.count(stake, +1)
        self.changed.clear()

    def catch_up(self, store: Store) -> None:
        """Count the runs that the database has and this sweep has not seen."""
        stored = store.stored(id for id, stake in self.stakes.items() if stake.missing)
        # Adaptive repeats want more only after each look, so this may take several rounds.
        while spans := {
            id: range(stake.tally.runs, min(stake.wanted, count))
            for id, count in stored.items()
            if (stake := self.stakes[id]).missing and stake.tally.runs < count
        }:
            for found in read_runs(store, spans, ("metrics", "hits")):
                self.stakes[found.cell].absorb(found.runs, reused=True)

    def count(self, stake: Stake, sign: int) -> None:
        """Add a stake to the totals, or take it out of them."""
        missing = stake.missing
        self.open += sign * bool(missing)
        self.backlog += sign * missing * stake.group.rate
        stake.group.missing += sign * missing
        self._total += sign * (self.spec.most_runs if missing or stake.error else stake.wanted)
        self._done += sign * stake.tally.runs
        self._reused += sign * stake.reused
        self._failed += sign * bool(stake.error)
        if stake.error and not self._error:
            self._error = f"{stake.cell.method} at m = {stake.cell.landscape.m}: {stake.error}"
        self.changed[stake.cell.id] = stake

    def time(self, group: Group, runs: int, seconds: float) -> None:
        before = group.rate
        group.time(runs, seconds)
        self.backlog += group.missing * (group.rate - before)

    def summary(self) -> dict[str, Any]:
        if self.open:
            status = "running" if self.started or self._done > self._reused else "queued"
        else:
            status = "failed" if self._failed else "done"
        return {
            "status": status,
            "runs_total": self._total,
            "runs_done": self._done,
            "runs_reused": self._reused,
            "cells_failed": self._failed,
            "error": self._error,
            "finished": None if self.open else time.time(),
        }


def _interleaved(plan: Plan) -> list[Entry]:
    """The distinct cells, with the methods taking turns, so that each has results early."""
    turns: Counter[str] = Counter()

    def turn(entry: Entry) -> int:
        turns[entry.cell.method] += 1
        return turns[entry.cell.method]

    return sorted({entry.cell.id: entry for entry in plan.entries}.values(), key=turn)
