"""Run a whole-run solver, on the ledger and the recorder that batched methods have."""

import time
from contextlib import suppress

import numpy as np

from optsweep.core.arrays import LANES, Array, Mask, full, operand
from optsweep.core.cell import Cell, Job
from optsweep.core.pulse import pulse
from optsweep.engine.batch import Watcher, best_of_first_run, cut_short, start_points
from optsweep.engine.caller import SoleCaller
from optsweep.engine.cost import start_cost
from optsweep.engine.counting import CountedProblem
from optsweep.engine.instances import Evaluation, Instances
from optsweep.engine.ledger import Ledger
from optsweep.engine.recorder import Recorder
from optsweep.protocol.function import Function
from optsweep.protocol.method import Algorithm
from optsweep.protocol.noise import Noise, Purpose
from optsweep.protocol.solver import Objective, Solver
from optsweep.runs import Runs

_NOTED_CALLS = 128


class RunOver(BaseException):
    """Unwinds a solver. It is no `Exception`, so that a library's own handlers let it pass."""


class LoneRun(CountedProblem):
    """A problem of one run, whose points have shape (1, points, m). Its answers are in row 0.

    Every lane holds the run's instance, so that the points of a call can be dealt out among them.
    The accounts are those of the first lane. Charging takes longer than a formula's value at one
    point, so calls are noted, and charged many at a time.
    """

    def __init__(
        self,
        planned: Cell,
        method: type[Solver],
        function: Function,
        index: int,
        watch: Watcher | None,
        length: int | None,
    ) -> None:
        cell = cut_short(planned, method, length)
        self._length = cell.steps
        instances = Instances(function, cell.landscape, cell.seed, np.full(LANES, index, np.uint64))
        super().__init__(planned, instances, Ledger(cell, method, 1, instances.noisy))
        self.x0 = start_points(cell, instances, None)
        self._recorder = Recorder(cell, instances, self.ledger, points=1)
        self._watch = watch
        self._step = 0
        self._over = False
        self._one = full((LANES, 1, self.m), 0.0), (np.arange(LANES) == 0)[:, None, None]
        #: The points and the values, true and noisy, of calls of one kind that are not charged yet.
        self._noted: list[tuple[bytes, bytes, bytes]] = []
        self._of_gradients = False
        self._show()

    @property
    def resolution(self) -> Array:
        self._charge()
        return super().resolution

    def results(self, cpu_seconds: float) -> Runs:
        self._charge()
        pulse.runs += 1 - self._step / self._length
        self._recorder.end_at_best(self.x0)
        return self._recorder.results(cpu_seconds)

    def _evaluate(self, x: Array, gradient: bool, where: Mask | None) -> tuple[Array, Array | None]:
        self.caller.check()
        if self._over:
            raise RunOver
        if gradient != self._of_gradients:
            self._charge()
            self._of_gradients = gradient
        noise = None
        if self.instances.noisy:
            noise = self.instances.noise_at(self._step + np.arange(LANES), Purpose.FUNCTION)
        count = x.shape[1]
        if count == 1:
            lanes, wanted = self._one
            lanes[:1] = x
            true, noisy, values, gradients = self.instances.evaluate(lanes, gradient, wanted, noise)
            true, noisy = true[:1], noisy[:1]
            lowest = true.item(0)
        else:
            count = min(count, self._length - self._step)
            x = x[:, :count]
            true, noisy, values, gradients = self._dealt_out(x[0], gradient, noise)
            lowest = np.fmin.reduce(true, axis=None)
        self._noted.append((x.tobytes(), true.tobytes(), noisy.tobytes()))
        self._step += count
        due = (
            count > 1
            or not self._step % _NOTED_CALLS
            or self._step * self.ledger.prices[1] >= self._length
        )
        if due or self._watch or self.ledger.stops(lowest):
            self._charge()
            if self._over:
                raise RunOver
        return values, gradients

    def _dealt_out(self, points: Array, gradient: bool, noise: Noise | None) -> Evaluation:
        count = len(points)
        rows = -(-count // LANES)
        x = np.zeros((rows * LANES, self.m))
        x[:count] = points
        wanted = np.zeros(rows * LANES, bool)
        wanted[:count] = True
        evaluation = self.instances.evaluate(
            x.reshape(rows, LANES, self.m).swapaxes(0, 1),
            gradient,
            wanted.reshape(rows, LANES, 1).swapaxes(0, 1),
            noise,
        )
        return Evaluation._make(
            part if part is None else part.swapaxes(0, 1).reshape(1, rows * LANES, -1)[:, :count]
            for part in evaluation
        )

    def _charge(self) -> None:
        if not self._noted:
            return
        x, true, noisy = (np.frombuffer(b"".join(part)) for part in zip(*self._noted, strict=True))
        count = len(true)
        ledger = self.ledger
        x, true, noisy = (
            full((LANES, count, len(part) // count), part.reshape(count, -1))
            for part in (x, true, noisy)
        )
        # A watcher is shown the run after each point.
        parts = np.split(np.arange(count), count) if self._watch else [slice(None)]
        for part in parts:
            ledger.active[0] = True  # A call that reaches the gap is still paid in full.
            points, values, seen = (operand(array[:, part]) for array in (x, true, noisy))
            paid = ledger.approve(values.shape[1], None, self._of_gradients)
            ledger.charge(points, values, seen, self._of_gradients, paid)
            self._show()
        self._noted = []
        self._over = bool(ledger.arrived[0] or ledger.broke[0])
        pulse.runs += count / self._length

    def _show(self) -> None:
        if self._watch:
            self._watch(self.ledger.asked, *best_of_first_run(self, self.x0))


def solve(
    job: Job, method: type[Algorithm], function: Function, watch: Watcher | None, length: int | None
) -> Runs:
    """Make the runs of a job, one after another."""
    assert issubclass(method, Solver)
    cell = job.cell
    runs = []
    for index in range(job.first, job.first + job.runs):
        began = time.thread_time()
        run = LoneRun(cell, method, function, index, watch, length)
        key = np.random.SeedSequence(cell.seed, spawn_key=(index,))
        with suppress(RunOver):
            if start_cost(method, cell.start):
                run.value(run.x0[:1])
                run.caller = SoleCaller()  # The solver may work in a thread of its own.
            rng = np.random.Generator(np.random.Philox(key))
            method(cell.N, **cell.params).solve(Objective(run), run.x0[0, 0].copy(), rng)
        run.caller.raise_refusal()
        runs.append(run.results(time.thread_time() - began))
    return Runs.joined(runs).part(slice(None), job.first)
