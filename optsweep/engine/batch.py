"""Run a batch: runs of one shape, advanced together until each has ended."""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optsweep import kernels
from optsweep.core.arrays import LANES, Array, Mask, full, in_lanes
from optsweep.core.cell import Cell
from optsweep.core.pulse import pulse
from optsweep.engine.cost import start_cost
from optsweep.engine.counting import CountedProblem
from optsweep.engine.instances import Instances
from optsweep.engine.ledger import Ledger
from optsweep.engine.recorder import Recorder
from optsweep.engine.snapshots import checkpoint_steps
from optsweep.protocol.function import Function
from optsweep.protocol.method import Algorithm, Indivisible, Method, State
from optsweep.protocol.noise import Noise, Purpose
from optsweep.runs import Runs

#: Called at the start and after each step, with the first run's steps, points and values.
Watcher = Callable[[int, Array, Array], object]


def cut_short(cell: Cell, method: type[Algorithm], length: int | None) -> Cell:
    """Return the cell by which the engine ends and records runs of at most `length` steps."""
    if length is None:
        return cell
    steps = min(length, cell.steps)
    return cell._replace(
        steps=steps, budget=steps if method.whole_run else cell.budget, checkpoints=2
    )


def start_points(cell: Cell, instances: Instances, count: int | None) -> Array:
    """Place `count` particles, or the one point of a method that has no population."""
    start = cell.start
    box = instances.box
    m = cell.landscape.free
    noise = Noise(cell.seed, instances.runs, m, Purpose.START)
    if start.point is not None:
        x = full((len(instances.runs), count or 1, m), box.inward(start.point))
    elif start.spread is None:
        x = noise.uniform(box.inward(start.low), box.inward(start.high), count=count or 1)
    else:
        x = noise.uniform(box.inward(start.low), box.inward(start.high))
        x = noise.normal(x, box.inward_move(start.spread), count=count) if count else x
    return instances.project(x)


def first_run(problem: CountedProblem, x: Array) -> tuple[Array, Array]:
    """Return the first lane's points in the user's units, and their true values."""
    instances = problem.instances
    wanted = (np.arange(len(x)) == 0)[:, None, None]
    values = instances.evaluate(x, False, wanted).true
    return instances.outward(instances.project(x))[0], values[0, :, 0]


def best_of_first_run(problem: CountedProblem, start: Array) -> tuple[Array, Array]:
    """The same for its best point, or for its start until it has one."""
    return first_run(problem, problem.best if np.isfinite(problem.ledger.best[0]) else start)


class Batch:
    """Runs with the given indices, of cells that differ from the `planned` one only in `numbers`.

    The batch is filled up to whole groups of lanes with idle copies of its last run. As runs end,
    their lanes fall idle too, and are dropped once enough have.
    """

    def __init__(
        self,
        planned: Cell,
        method: type[Method],
        function: Function,
        indices: NDArray[np.uint64],
        numbers: dict[str, Array],
        length: int | None,
    ) -> None:
        self._began = time.thread_time()
        cell = cut_short(planned, method, length)
        self.cell = cell
        self._kind = method
        self._running = len(indices)
        lanes = in_lanes(np.arange(len(indices)))
        self._runs = indices[lanes]
        self._numbers = numbers
        self._set_numbers(lanes)
        instances = Instances(function, cell.landscape, cell.seed, indices[lanes])
        self.ledger = Ledger(cell, method, len(indices), instances.noisy)
        self.problem = CountedProblem(planned, instances, self.ledger)
        self.noise = Noise(cell.seed, self._runs, cell.landscape.free, Purpose.METHOD)
        self._start = start_points(cell, instances, cell.N if method.population else None)
        self.recorder = Recorder(cell, instances, self.ledger, self._start.shape[1])
        # Runs that stop early would leave most evenly spaced checkpoints unused.
        may_stop = cell.stop_gap is not None or cell.stop_move is not None
        self._checkpoints = checkpoint_steps(cell, geometric=may_stop)

    def run(self, watch: Watcher | None = None) -> Runs:
        slots = {int(step): slot for slot, step in enumerate(self._checkpoints)}
        if start_cost(self._kind, self.cell.start):
            self.problem.value(self._start[:, :1])
        state = self.method.init(State(x=self._start, t=0), self.problem, self.noise)
        all_done = pulse.runs + self._running
        self._review(state, state)
        while self._running:
            if watch:
                watch(state.t, *first_run(self.problem, state.x))
            if state.t in slots:
                instances = self.problem.instances
                result = _result(state)
                x = state.x if result is None else result
                self.recorder.checkpoint(slots[state.t], state.t, instances, x, _ess(state))
            state = self._drop_idle_lanes(state)
            self.noise.begin(state.t + 1)
            before = state
            state = self.method.step(before, self.problem, self.noise)
            if state.x.shape != before.x.shape:
                raise ValueError(
                    f"a step changed the shape of x from {before.x.shape} to {state.x.shape}"
                )
            state = state.replace(t=before.t + 1, x=self.problem.instances.project(state.x))
            self._review(before, state)
            pulse.beats += 1
            pulse.runs = all_done - self._running * (1 - state.t / self.cell.steps)
        if watch:
            watch(state.t, *first_run(self.problem, state.x))
        return self.recorder.results(time.thread_time() - self._began)

    def _review(self, before: State, state: State) -> None:
        """End the runs that should end with this step."""
        ledger = self.ledger
        if ledger.news:
            self._end(ledger.broke, before)
            self._end(ledger.arrived, state, at=ledger.best_x[:, None])
            # Looking only at suspects spares every other step a pass over all the points.
            self._end_diverged(ledger.suspect, state)
            ledger.clear_news()
        if state.t == self.cell.steps:
            self._finish(ledger.active, state)
        elif self.cell.stop_move is not None and state is not before:
            self._finish(self._at_rest(before, state, self.cell.stop_move), state)

    def _finish(self, ending: Mask, state: State) -> None:
        self._end_diverged(ending, state)
        self._end(ending & self.ledger.active, state)

    def _end_diverged(self, among: Mask, state: State) -> None:
        lanes = np.flatnonzero(among & self.ledger.active)
        if not len(lanes):
            return
        finite = np.asarray(np.isfinite(state.x[lanes]).all(axis=2))
        if finite.all():
            return
        diverged = np.zeros_like(among)
        if self._kind.independent:
            self.problem.drop_points(lanes, finite)
            diverged[lanes] = ~finite.any(axis=1)
        else:
            diverged[lanes] = ~finite.all(axis=1)
        self._end(diverged, state, at=np.broadcast_to(np.nan, state.x.shape))

    def _at_rest(self, before: State, state: State, move: float) -> Mask:
        moving = kernels.squared_distance(state.x, before.x) >= move**2
        resting = ~moving.any(axis=1, keepdims=True)
        if resting.any():
            resting &= np.asarray(self.method.schedule_ended(before, move))
        return resting.ravel()

    def _end(self, ending: Mask, state: State, at: Array | None = None) -> None:
        """End runs where they stand, or `at` other points."""
        lanes = np.flatnonzero(ending)
        if not len(lanes):
            return
        if at is None and self._kind.ends_at_best:
            at = self.problem.best
        x = state.x if at is None else at
        result = _result(state) if at is None else None
        if len(lanes) < len(x):
            x = x[lanes]
            result = None if result is None else result[lanes]
        slot = int(np.searchsorted(self._checkpoints, state.t))
        self.recorder.end(lanes, slot, state.t, x, result, _ess(state))
        self.ledger.active[lanes] = False
        self._running -= len(lanes)

    def _drop_idle_lanes(self, state: State) -> State:
        """That is, if enough of them are idle."""
        if self._running > min(0.8 * len(state.x), len(state.x) - LANES):
            return state
        lanes = np.flatnonzero(self.ledger.active)
        try:
            state = state.take(in_lanes(lanes))
        except Indivisible:  # Idle lanes only cost time.
            return state
        self._select(self.ledger.rows[lanes])
        return state

    def _select(self, rows: NDArray[np.intp]) -> None:
        """Go on with these of the runs that the batch began with."""
        self.problem.select(rows)
        self._set_numbers(self.ledger.rows)
        self.noise.runs = self._runs[self.ledger.rows]
        self._running = len(rows)

    def _set_numbers(self, rows: NDArray[np.intp]) -> None:
        numbers = {name: values[rows].reshape(-1, 1, 1) for name, values in self._numbers.items()}
        self.method = self._kind(self.cell.N, **(self.cell.params | numbers))


def _result(state: State) -> Array | None:
    result = getattr(state, "result", None)
    if result is not None and result.shape != (len(state.x), 1, state.x.shape[2]):
        raise ValueError(f"a result has shape (runs, 1, m), not {result.shape}")
    return result


def _ess(state: State) -> ArrayLike:
    return getattr(state, "ess", np.nan)
