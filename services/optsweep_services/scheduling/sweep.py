"""An unfinished sweep in memory: what it has of each cell, and what it still wants."""

import json
import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from optsweep.planning.plan import Plan
from optsweep.runs import Runs
from optsweep.spec.entry import PlannedCell
from optsweep.spec.model import AdaptiveRuns, Spec
from optsweep.statistics.adaptive import runs_wanted
from optsweep.statistics.tally import Tally, below_minimum, tally
from optsweep_db.store import CellProgress, Store
from optsweep_services.reading import read_runs
from optsweep_services.scheduling.cell_queue import CellQueue
from optsweep_services.scheduling.shape_cost import ShapeCost, SourcesFor

_BRIEF_SECONDS = 2.5


def unbegun(spec: Spec) -> CellProgress:
    """The cells of a search want what its plan says."""
    return CellProgress(0 if spec.searches else _first_runs(spec), 0, None, Tally())


def _first_runs(spec: Spec) -> int:
    return runs_wanted(spec.runs, 0, 0) if isinstance(spec.runs, AdaptiveRuns) else spec.runs


class CellDemand:
    """One sweep's claim on one cell."""

    queue: "CellQueue[CellDemand]"
    shape: "ShapeQueue"

    def __init__(self, sweep: "ActiveSweep", entry: PlannedCell, progress: CellProgress) -> None:
        self.sweep = sweep
        self.cell, self.criterion = entry.cell, entry.criterion
        self.wanted, self.reused, self.error, self.tally = progress
        self.queued = False
        self.adaptive = sweep.spec.runs if isinstance(sweep.spec.runs, AdaptiveRuns) else None
        self.round = entry.round
        if entry.runs is not None:
            self.wanted = entry.runs
            self.adaptive = None
            if self.tally.runs > self.wanted:  # Its search has begun again.
                self.tally = Tally()
                self.reused = 0
        elif entry.step:
            self.wanted = max(self.wanted, _first_runs(sweep.spec))

    @property
    def trial(self) -> bool:
        """Whether it is none of the sweep's own cells, so that it cannot fail the sweep."""
        return self.cell.id not in self.sweep.own

    @property
    def missing(self) -> int:
        return 0 if self.error else self.wanted - self.tally.runs

    @property
    def most(self) -> int:
        """The runs that it may come to want."""
        return self.adaptive.max if self.adaptive else self.wanted

    def progress(self) -> CellProgress:
        return CellProgress(self.wanted, self.reused, self.error, self.tally)

    def absorb(self, runs: Runs, reused: bool) -> None:
        """Count those of `runs` that come next and are wanted."""
        self.sweep.count(self, -1)
        while self.missing and 0 <= (start := self.tally.runs - runs.first) < len(runs):
            rows = slice(start, start + self.missing)
            part = tally(runs.part(rows, self.tally.runs), self.criterion, self.cell)
            self.tally = self.tally.plus(part)
            self.reused += part.runs * reused
            if not self.missing and self.adaptive:
                self.wanted = self._next_look(self.adaptive)
        self.sweep.count(self, +1)

    def _next_look(self, rule: AdaptiveRuns) -> int:
        if self.criterion.relative:  # Its successes so far would depend on which cells ran first.
            return rule.max
        return runs_wanted(rule, self.tally.runs, self.tally.successes)

    @property
    def depth(self) -> tuple[float, str] | None:
        """The lowest value that it met, if that is below all that was known, and its cell.

        A cell that raised sets no best value, as its stored runs depend on how tasks were cut.
        """
        if self.tally.lowest is None or not below_minimum(self.tally, self.cell):
            return None
        if self.error and self.cell.landscape.minimum is None:
            return None
        return self.tally.lowest, self.cell.id

    def fail(self, error: str) -> None:
        self.sweep.count(self, -1)
        self.error = error
        self.sweep.count(self, +1)
        self.sweep.revise_deepest(self)

    def wake(self) -> None:
        """Queue for tasks, if there is anything to start."""
        if self.missing and not self.queued and self.queue.available(self.wanted):
            if not self.shape.waiting:
                self.sweep.waiting.append(self.shape)
            self.shape.waiting.append(self)
            self.queued = True


class ShapeQueue(ShapeCost):
    """The demands of one sweep on cells of one shape, which take turns."""

    def __init__(self, entry: PlannedCell, runs: int, sources_for: SourcesFor) -> None:
        super().__init__(entry, runs, sources_for)
        self.missing = 0
        self.waiting: deque[CellDemand] = deque()

    @property
    def brief(self) -> bool:
        """Whether a task of it can be soon over."""
        runs = max(min(self.efficient / 8, self.missing), self.granule)
        return not self.overran and max(self.overhead, runs * self.rate) <= _BRIEF_SECONDS


@dataclass
class Outlook:
    """What a sweep has under way, beyond what is stored."""

    #: Runs, each by the share of it that is done, and the CPU seconds that those stand for.
    runs: float = 0.0
    spent: float = 0.0
    #: The seconds until the last of its present tasks ends.
    longest: float = 0.0
    #: Whether it has to wait for other sweeps' long tasks to end.
    held_up: bool = False


class ActiveSweep:
    """Totals are kept up as demands change, so that no step takes longer with more cells."""

    def __init__(
        self, id: str, plan: Plan, standings: Mapping[str, CellProgress], sources_for: SourcesFor
    ) -> None:
        self.id = id
        self.spec, self.sources_for = plan.spec, sources_for
        self.own = {entry.cell.id for entry in plan.entries}
        self.waiting: deque[ShapeQueue] = deque()
        self.changed: dict[str, CellDemand] = {}
        self.started = False
        #: Estimated CPU seconds: of all that is missing, and of the part of that in tasks now.
        self.backlog = self.flying = 0.0
        #: Advances by the CPU seconds that it is given. The sweep furthest behind goes next.
        self.clock = 0.0
        self.open = self._total = self._done = self._reused = self._failed = 0
        self._trials_failed = 0
        self._error: str | None = None
        self.demands: dict[str, CellDemand] = {}
        self.shapes: dict[str, ShapeQueue] = {}
        self.outlook = Outlook()
        #: For each family of landscapes, the least `depth` of its cells and trials.
        self._deepest: dict[str, tuple[float, str]] = {}
        sizes: Counter[str] = Counter()
        for entry in (entries := _interleaved(plan)):
            sizes[entry.cell.shape] += entry.runs or self.spec.most_runs
        for entry in entries:
            cell = entry.cell
            demand = self.demands[cell.id] = CellDemand(self, entry, standings[cell.id])
            if cell.shape not in self.shapes:
                self.shapes[cell.shape] = ShapeQueue(entry, sizes[cell.shape], sources_for)
            demand.shape = self.shapes[cell.shape]
            self.count(demand, +1)
        self.changed = {id: d for id, d in self.demands.items() if d.wanted != standings[id].wanted}
        self._lost = [self.demands[entry.cell.id] for entry in plan.everything if entry.lost]
        self._plan = plan if plan.ahead or self._lost else None
        foreseen = plan.foreseen()
        self._total += sum(runs for _, runs in foreseen)
        #: Whether it can tell the CPU seconds of its rounds to come, and if so, those.
        self.foreseeable = plan.question.foreseeable or not foreseen
        self.later = sum(e.cost.seconds(runs) for e, runs in foreseen) if self.foreseeable else 0

    def followed_by(self, plan: Plan) -> "ActiveSweep":
        """Return the sweep in its next round."""
        standings = {id: demand.progress() for id, demand in self.demands.items()}
        start = unbegun(self.spec)
        sweep = ActiveSweep(self.id, plan, defaultdict(lambda: start, standings), self.sources_for)
        sweep.started, sweep.clock = self.started, self.clock
        return sweep

    def catch_up(self, store: Store, stored: Mapping[str, int] | None = None) -> None:
        """Count the runs that the database has, or the first `stored`, which are new here."""
        reused = stored is None
        if stored is None:
            stored = store.stored(id for id, demand in self.demands.items() if demand.missing)
        # Adaptive repeats want more only after each look, so this may take several rounds.
        while spans := {
            id: range(demand.tally.runs, min(demand.wanted, count))
            for id, count in stored.items()
            if (demand := self.demands[id]).missing and demand.tally.runs < count
        }:
            for found in read_runs(store, spans, ("metrics", "hits")):
                self.demands[found.cell].absorb(found.runs, reused)

    def count(self, demand: CellDemand, sign: int) -> None:
        """Add a demand to the totals, or take it out of them."""
        missing = demand.missing
        self.open += sign * bool(missing)
        self.backlog += sign * missing * demand.shape.rate
        demand.shape.missing += sign * missing
        failed = bool(demand.error) and not demand.trial
        self._total += sign * (demand.most if missing or failed else demand.tally.runs)
        self._done += sign * demand.tally.runs
        self._reused += sign * demand.reused
        self._failed += sign * failed
        self._trials_failed += sign * bool(demand.error and demand.round)
        if failed and not self._error:
            self._error = f"{demand.cell.method} at m = {demand.cell.landscape.m}: {demand.error}"
        self._deepen(demand)
        self.changed[demand.cell.id] = demand

    def revise_deepest(self, failed: CellDemand) -> None:
        """Look for another deepest cell, if this one was."""
        family = failed.cell.landscape.family
        if family in self._deepest and self._deepest[family][1] == failed.cell.id:
            del self._deepest[family]
            for id in self._families[family]:
                self._deepen(self.demands[id])

    @cached_property
    def _families(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for id, demand in self.demands.items():
            found[demand.cell.landscape.family].append(id)
        return found

    def _deepen(self, demand: CellDemand) -> None:
        depth = demand.depth
        if depth:
            family = demand.cell.landscape.family
            self._deepest[family] = min(self._deepest.get(family, depth), depth)

    @property
    def plan(self) -> Plan | None:
        """Its plan, while it has rounds to come. A lost cell that is tried again may bring some."""
        if self._plan and (self._plan.ahead or any(not demand.error for demand in self._lost)):
            return self._plan
        return None

    @property
    def ended(self) -> bool:
        return not (self.open or self.plan)

    @property
    def has_brief_work(self) -> bool:
        return bool(self.waiting) and self.waiting[0].brief

    @property
    def unspent(self) -> float:
        """The CPU seconds that it still needs."""
        return max(self.backlog - self.outlook.spent, 0) + self.later

    def time(self, shape: "ShapeQueue", runs: int, seconds: float) -> None:
        before = shape.rate
        shape.time(runs, seconds)
        self.backlog += shape.missing * (shape.rate - before)

    def summary(self) -> dict[str, Any]:
        if not self.ended:
            status = "running" if self.started or self._done > self._reused else "queued"
        else:
            status = "failed" if self._failed else "done"
        return {
            "status": status,
            "runs_total": self._total,
            "runs_done": self._done,
            "runs_reused": self._reused,
            "cells_total": len(self.own),
            "cells_failed": self._failed,
            "trials_failed": self._trials_failed,
            "error": self._error,
            "deepest": json.dumps(sorted(cell for _, cell in self._deepest.values())),
            "finished": time.time() if self.ended else None,
        }


def _interleaved(plan: Plan) -> list[PlannedCell]:
    """The distinct cells, with the methods taking turns, so that each has results early."""
    turns: Counter[str] = Counter()

    def turn(entry: PlannedCell) -> int:
        turns[entry.cell.method] += 1
        return turns[entry.cell.method]

    entries = plan.entries
    if plan.spec.searches:  # Two searches may share a cell, and the one that wants more counts.
        entries = sorted(plan.everything, key=lambda e: math.inf if e.runs is None else e.runs)
    return sorted({entry.cell.id: entry for entry in entries}.values(), key=turn)
