"""Run a whole-run solver, on the ledger and the recorder that batched methods have."""

import time
from contextlib import suppress

import numpy as np

from optsweep.core.arrays import LANES, Array, Mask
from optsweep.core.cell import Cell, Job
from optsweep.core.pulse import pulse
from optsweep.engine.batch import Watcher, start_points
from optsweep.engine.cost import start_cost
from optsweep.engine.counting import CountedProblem
from optsweep.engine.instances import Evaluation, Instances
from optsweep.engine.ledger import Ledger
from optsweep.engine.recorder import Recorder, checkpoint_steps
from optsweep.protocol.function import Function
from optsweep.protocol.method import Algorithm
from optsweep.protocol.noise import Purpose
from optsweep.protocol.solver import Objective, Solver
from optsweep.runs import Runs


class RunOver(BaseException):
    """Unwinds a solver. It is no `Exception`, so that a library's own handlers let it pass."""


class LoneRun(CountedProblem):
    """A problem of one run, whose points have shape (1, points, m).

    Every lane holds the run's instance, so that the points of a call can be dealt out among them.
    The accounts are those of the first lane.
    """

    def __init__(self, cell: Cell, function: Function, index: int, watch: Watcher | None) -> None:
        lanes = np.full(LANES, index, np.uint64)
        instances = Instances(function, cell.landscape, cell.seed, lanes)
        super().__init__(cell, instances, Ledger(cell, 1, LANES, True, instances.noisy))
        self.start = start_points(cell, instances, None)
        self._recorder = Recorder(cell, instances, self.ledger, points=1)
        self._checkpoints = checkpoint_steps(cell, geometric=True).tolist()
        self._watch = watch
        self._step = self._slot = 0
        self._over = False
        self._record()

    def results(self, cpu_seconds: float) -> Runs:
        pulse.runs += 1 - self._step / self.steps
        slot = int(np.searchsorted(self._checkpoints, self._step))
        # A solver that asked for nothing stays at its start. One that met no finite value diverged.
        best = self.ledger.best_x[:, None] if self.ledger.arrived[0] else self.best
        x = best[:1] if self._step else self.start[:1]
        self._recorder.end(np.array([0]), slot, self._step, x, None, np.nan)
        return self._recorder.results(cpu_seconds)

    def _evaluate(self, x: Array, gradient: bool, where: Mask | None) -> tuple[Array, Array | None]:
        if self._over:
            raise RunOver
        points = x[0, : self.steps - self._step]
        true, noisy, values, gradients = self._dealt_out(points, gradient)
        self._account(points, true, noisy, gradient)
        pulse.runs += len(points) / self.steps
        if self._step == self.steps or self.ledger.arrived[0]:
            self._over = True
            raise RunOver
        return values[None], None if gradients is None else gradients[None]

    def _dealt_out(self, points: Array, gradient: bool) -> Evaluation:
        count, rows = len(points), -(-len(points) // LANES)
        x, wanted = np.zeros((rows * LANES, self.m)), np.zeros(rows * LANES, bool)
        x[:count], wanted[:count] = points, True
        noise = None
        if self.instances.noisy:
            noise = self.instances.noise_at(self._step + np.arange(LANES), Purpose.FUNCTION)
        evaluation = self.instances.evaluate(
            x.reshape(rows, LANES, self.m).swapaxes(0, 1),
            gradient,
            wanted.reshape(rows, LANES, 1).swapaxes(0, 1),
            noise,
        )
        return Evaluation._make(
            part if part is None else part.swapaxes(0, 1).reshape(rows * LANES, -1)[:count]
            for part in evaluation
        )

    def _account(self, points: Array, true: Array, noisy: Array, gradient: bool) -> None:
        """Charge for a call, in parts that end where the run is recorded or watched."""
        ledger = self.ledger
        while len(points):
            due = 1 if self._watch else self._checkpoints[self._slot] - self._step
            count = min(due, len(points))
            paid = ledger.approve(count, None)
            x, values = _in_lanes(points[:count]), _in_lanes(true[:count])
            ledger.charge(x, values, noisy[None, :count], gradient, paid)
            ledger.active[0] = True  # A call that reaches the gap is still paid in full.
            self._step += count
            if count == due:
                self._record()
            points, true, noisy = points[count:], true[count:], noisy[count:]

    def _record(self) -> None:
        found = np.isfinite(self.ledger.best[0])
        x = _in_lanes(self.best[0]) if found else self.start
        if self._step == self._checkpoints[self._slot]:
            self._recorder.checkpoint(self._slot, self._step, self.instances, x, np.nan)
            self._slot += 1
        if self._watch:
            instances = self.instances
            values = instances.evaluate(x, False, self.ledger.active[:, None, None]).true
            self._watch(instances.outward(instances.project(x))[0], values[0, :, 0])


def _in_lanes(rows: Array) -> Array:
    return rows[:, :, None].repeat(LANES, axis=2).transpose(2, 0, 1)


def solve(job: Job, method: type[Algorithm], function: Function, watch: Watcher | None) -> Runs:
    """Make the runs of a job, one after another."""
    assert issubclass(method, Solver)
    cell, runs = job.cell, []
    for index in range(job.first, job.first + job.runs):
        began = time.thread_time()
        run = LoneRun(cell, function, index, watch)
        inward = run.instances.box.inward
        key = np.random.SeedSequence(cell.seed, spawn_key=(index,))
        with suppress(RunOver):
            if start_cost(method, cell.start):
                run.value(run.start[:1])
            method(cell.N, **cell.params).solve(
                Objective(run, (inward(cell.start.low), inward(cell.start.high))),
                run.start[0, 0].copy(),
                np.random.Generator(np.random.Philox(key)),
            )
        runs.append(run.results(time.thread_time() - began))
    return Runs.joined(runs).part(slice(None), job.first)
