"""An unfinished sweep in memory: what it has of each cell, and what it still wants."""

import itertools
import json
import time
from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any

from optsweep.planning.plan import Plan
from optsweep.planning.questions import question_of
from optsweep.runs import Runs
from optsweep.spec.model import AdaptiveRuns, Spec
from optsweep.spec.planned_cell import PlannedCell
from optsweep.statistics.adaptive import runs_wanted
from optsweep.statistics.tally import Tally, below_minimum, tally
from optsweep_db.store import CellProgress, Store
from optsweep_services.reading import read_runs
from optsweep_services.scheduling.cell_queue import CellQueue
from optsweep_services.scheduling.shape_cost import ShapeCost, SourcesFor, guessed_rate

_BRIEF_SECONDS = 2.5
#: The shapes that are opened at a time. One task takes no more.
_WAVE = 500


def unbegun(spec: Spec) -> CellProgress:
    """Return the standing with which each cell of a new sweep is stored."""
    wanted = question_of(spec).unbegun_runs(_first_runs(spec))
    return CellProgress(wanted, 0, None, Tally())


def _first_runs(spec: Spec) -> int:
    return runs_wanted(spec.runs, 0, 0) if isinstance(spec.runs, AdaptiveRuns) else spec.runs


class CellDemand:
    """One sweep's claim on one cell."""

    queue: "CellQueue[CellDemand]"
    shape: "ShapeQueue"

    def __init__(self, sweep: "ActiveSweep", entry: PlannedCell, progress: CellProgress) -> None:
        self.sweep = sweep
        self.cell = entry.cell
        self.criterion = entry.criterion
        self.round = entry.round
        self.wanted = sweep.runs_for(entry, progress.wanted)
        self.reused = progress.reused
        self.error = progress.error
        self.tally = progress.tally
        self.queued = False
        rule = sweep.spec.runs if entry.runs is None else entry.runs
        self.adaptive = rule if isinstance(rule, AdaptiveRuns) else None
        if entry.runs is not None and self.tally.runs > self.wanted:  # It is to begin again.
            self.tally = Tally()
            self.reused = 0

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
        while self.missing and runs.first <= self.tally.runs < runs.first + len(runs):
            start = self.tally.runs - runs.first
            rows = slice(start, start + self.missing)
            part = tally(runs.part(rows, self.tally.runs), self.criterion, self.cell)
            self.tally = self.tally.plus(part)
            if reused:
                self.reused += part.runs
            if not self.missing and self.adaptive:
                self.wanted = self._next_look(self.adaptive)
        self.sweep.count(self, +1)
        self.sweep.changed[self.cell.id] = self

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
        self.sweep.changed[self.cell.id] = self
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


class ActiveSweep:
    """Totals are kept up as demands change, so that no step takes longer with more cells.

    A sweep may have 100,000 shapes. One whose cells are all unbegun is *closed* until it is needed:
    it counts in the totals, but has no queue and no demands.
    """

    def __init__(
        self, id: str, plan: Plan, standings: Mapping[str, CellProgress], sources_for: SourcesFor
    ) -> None:
        """A cell that is not among the `standings` is unbegun."""
        self.id = id
        self.spec = plan.spec
        self.sources_for = sources_for
        self.entries = {entry.cell.id: entry for entry in plan.distinct()}
        #: The closed shapes with their cells, in the order of their turns.
        self.closed = _by_shape(list(self.entries.values()))
        #: The open shapes, the demands on their cells, and the shapes that wait for a task.
        self.shapes: dict[str, ShapeQueue] = {}
        self.demands: dict[str, CellDemand] = {}
        self.waiting: deque[ShapeQueue] = deque()
        #: The demands that have yet to be saved.
        self.changed: dict[str, CellDemand] = {}
        self.started = False
        #: Estimated CPU seconds: of all that is missing, and of the part of that in tasks now.
        self.backlog = 0.0
        self.flying = 0.0
        #: Advances by the CPU seconds that it is given. The sweep furthest behind goes next.
        self.clock = 0.0
        #: The number of cells that lack runs.
        self.incomplete = 0
        self.runs_done = 0
        self._runs_total = 0
        self._runs_reused = 0
        self._cells_failed = 0
        self._trials_failed = 0
        self._error: str | None = None
        self._question = plan.question
        self._first_runs = _first_runs(plan.spec)
        self._unbegun = unbegun(plan.spec)
        #: The cells that it does not report, so that their errors do not fail it.
        self._inessential = self.entries.keys() - (entry.cell.id for entry in plan.entries)
        #: For each family of landscapes, the cells that have had a `depth`, and the least of those.
        self._deep: dict[str, set[str]] = defaultdict(set)
        self._deepest: dict[str, tuple[float, str]] = {}

        for shape, entries in list(self.closed.items()):
            if self._can_stay_closed(entries, standings):
                self._count_closed(entries, +1)
            else:
                del self.closed[shape]
                self._add_shape(entries, standings)
        for shape in self.next_wave():
            self.open(shape)

        self._lost = [self.demand(entry.cell.id) for entry in plan.everything if entry.lost]
        self._plan = plan if plan.ahead or self._lost else None
        foreseen = plan.foreseen()
        self._runs_total += sum(runs for _, runs in foreseen)
        #: Whether it can tell the CPU seconds of its rounds to come, and if so, those.
        self.foreseeable = plan.question.foreseeable or not foreseen
        self.later = sum(e.cost.seconds(runs) for e, runs in foreseen) if self.foreseeable else 0

    def followed_by(self, plan: Plan) -> "ActiveSweep":
        """Return the sweep in its next round."""
        standings = {id: demand.progress() for id, demand in self.demands.items()}
        sweep = ActiveSweep(self.id, plan, standings, self.sources_for)
        sweep.started = self.started
        sweep.clock = self.clock
        return sweep

    def runs_for(self, entry: PlannedCell, stored: int) -> int:
        """Return the runs that a cell wants, given those that it is `stored` as wanting."""
        return self._question.runs_for(entry, stored, self._first_runs)

    def next_wave(self) -> list[str]:
        """Return the closed shapes whose turns come next."""
        return list(itertools.islice(self.closed, _WAVE))

    def open(self, shape: str) -> list[CellDemand]:
        """Return the new demands, which are none unless it has this shape closed."""
        entries = self.closed.pop(shape, None)
        if entries is None:
            return []
        self._count_closed(entries, -1)
        return self._add_shape(entries, {})

    def demand(self, cell: str) -> CellDemand:
        """Call this only before the sweep is admitted, since it may open a shape."""
        self.open(self.entries[cell].cell.shape)
        return self.demands[cell]

    def _can_stay_closed(
        self, entries: list[PlannedCell], standings: Mapping[str, CellProgress]
    ) -> bool:
        """A plug-in's shape cannot: finding its code is slow, and may fail the sweep at once."""
        start = self._unbegun
        for entry in entries:
            if standings.get(entry.cell.id, start) != start:
                return False
            if entry.runs is not None or self.runs_for(entry, start.wanted) != start.wanted:
                return False
        return start.wanted > 0 and not entries[0].cell.uses_plugins

    def _add_shape(
        self, entries: list[PlannedCell], standings: Mapping[str, CellProgress]
    ) -> list[CellDemand]:
        most = self.spec.most_runs
        runs = sum(entry.runs or most for entry in entries)
        shape = ShapeQueue(entries[0], runs, self.sources_for)
        self.shapes[entries[0].cell.shape] = shape
        demands = []
        for entry in entries:
            stored = standings.get(entry.cell.id, self._unbegun)
            demand = CellDemand(self, entry, stored)
            demand.shape = shape
            demands.append(demand)
            self.demands[entry.cell.id] = demand
            self.count(demand, +1)
            if demand.wanted != stored.wanted:
                self.changed[entry.cell.id] = demand
        return demands

    def catch_up(self, store: Store, stored: Mapping[str, int] | None = None) -> None:
        """Count the runs that the database has, or the first `stored`, which are new here."""
        reused = stored is None
        if stored is None:
            settled = {id for id, demand in self.demands.items() if not demand.missing}
            stored = store.stored(id for id in self.entries if id not in settled)
        behind = {self.demand(id): count for id, count in stored.items()}
        # Adaptive repeats want more only after each look, so this may take several rounds.
        while spans := _unread(behind):
            for found in read_runs(store, spans, ("metrics", "hits")):
                self.demands[found.cell].absorb(found.runs, reused)

    def count(self, demand: CellDemand, sign: int) -> None:
        """Add a demand to the totals, or take it out of them."""
        missing = demand.missing
        failed = bool(demand.error) and demand.cell.id not in self._inessential
        if missing:
            self.incomplete += sign
            self.backlog += sign * missing * demand.shape.rate
            demand.shape.missing += sign * missing
        self._runs_total += sign * (demand.most if missing or failed else demand.tally.runs)
        self.runs_done += sign * demand.tally.runs
        self._runs_reused += sign * demand.reused
        if demand.error and demand.round:
            self._trials_failed += sign
        if failed:
            self._cells_failed += sign
        if failed and not self._error:
            self._error = f"{demand.cell.method} at m = {demand.cell.landscape.m}: {demand.error}"
        self._deepen(demand)

    def _count_closed(self, entries: list[PlannedCell], sign: int) -> None:
        """Do for a closed shape what `count` would do for each of its demands."""
        most = len(entries) * self.spec.most_runs
        missing = len(entries) * self._unbegun.wanted
        self.incomplete += sign * len(entries)
        self.backlog += sign * missing * guessed_rate(entries[0].cost, most)
        self._runs_total += sign * most

    def revise_deepest(self, failed: CellDemand) -> None:
        """Look for another deepest cell, if this one was."""
        family = failed.cell.landscape.family
        if family in self._deepest and self._deepest[family][1] == failed.cell.id:
            del self._deepest[family]
            for id in self._deep[family]:
                self._deepen(self.demands[id])

    def _deepen(self, demand: CellDemand) -> None:
        depth = demand.depth
        if depth:
            family = demand.cell.landscape.family
            self._deep[family].add(demand.cell.id)
            self._deepest[family] = min(self._deepest.get(family, depth), depth)

    @property
    def plan(self) -> Plan | None:
        """Its plan, while it has rounds to come. A lost cell that is tried again may bring some."""
        if self._plan and (self._plan.ahead or any(not demand.error for demand in self._lost)):
            return self._plan
        return None

    @property
    def ended(self) -> bool:
        return not (self.incomplete or self.plan)

    @property
    def has_brief_work(self) -> bool:
        return bool(self.waiting) and self.waiting[0].brief

    def time(self, shape: ShapeQueue, runs: int, seconds: float) -> None:
        before = shape.rate
        shape.time(runs, seconds)
        self.backlog += shape.missing * (shape.rate - before)

    def summary(self) -> dict[str, Any]:
        if not self.ended:
            status = "running" if self.started or self.runs_done > self._runs_reused else "queued"
        else:
            status = "failed" if self._cells_failed else "done"
        return {
            "status": status,
            "runs_total": self._runs_total,
            "runs_done": self.runs_done,
            "runs_reused": self._runs_reused,
            "cells_total": len(self.entries) - len(self._inessential),
            "cells_failed": self._cells_failed,
            "trials_failed": self._trials_failed,
            "error": self._error,
            "deepest": json.dumps(sorted(cell for _, cell in self._deepest.values())),
            "finished": time.time() if self.ended else None,
        }


def _by_shape(entries: list[PlannedCell]) -> dict[str, list[PlannedCell]]:
    """Group cells, with the methods taking turns, so that each has results early."""
    of_method = defaultdict(list)
    for entry in entries:
        of_method[entry.cell.method].append(entry)
    shapes: dict[str, list[PlannedCell]] = {}
    for turn in itertools.zip_longest(*of_method.values()):
        for entry in filter(None, turn):
            shapes.setdefault(entry.cell.shape, []).append(entry)
    return shapes


def _unread(stored: Mapping[CellDemand, int]) -> dict[str, range]:
    """Return the runs that each demand wants next, of the number that its cell has stored."""
    return {
        demand.cell.id: range(demand.tally.runs, min(demand.wanted, count))
        for demand, count in stored.items()
        if demand.missing and demand.tally.runs < count
    }
