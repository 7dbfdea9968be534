"""Trajectories and final results. Watching a run costs it no evaluations."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optsweep import kernels
from optsweep.arrays import Array, full, operand
from optsweep.cell import Cell
from optsweep.engine.landscape import Instances
from optsweep.engine.ledger import Ledger
from optsweep.runs import CHECKPOINT, METRICS, Runs


def checkpoint_steps(cell: Cell, geometric: bool) -> NDArray[np.int64]:
    """The steps at which runs are recorded, from 0 to the last, each once."""
    spare = cell.steps - (cell.checkpoints - 1)
    share = np.linspace(0, 1, cell.checkpoints)
    extra = (spare + 1.0) ** share - 1 if geometric else spare * share
    return np.arange(cell.checkpoints) + np.rint(extra).astype(np.int64)


class Recorder:
    """Collects the checkpoints and the ends of a batch, by the rows of its ledger."""

    def __init__(self, cell: Cell, instances: Instances, ledger: Ledger, points: int) -> None:
        lanes = len(ledger.rows)
        self._instances, self._ledger, self._used = instances, ledger, ledger.active.copy()
        columns = len(CHECKPOINT) + cell.coordinates
        self._trajectory = np.full((lanes, cell.checkpoints, columns), np.nan, order="F")
        self._end_x = full((lanes, points, cell.landscape.m), 0.0)
        self._end_spent, self._end_best = np.zeros_like(ledger.spent), np.zeros(lanes)
        self._end_step, self._end_ess = np.zeros((2, lanes, 1, 1))
        self._end_slot = np.zeros(lanes, np.intp)

    def checkpoint(
        self, slot: int, step: int, instances: Instances, x: Array, ess: ArrayLike
    ) -> None:
        """Record the active lanes, whose instances these are."""
        ledger, x = self._ledger, operand(x)
        values, _ = instances.evaluate(x, False, ledger.active[:, None, None])
        kernels.observe(
            *(self._trajectory[:, slot], ledger.rows, ledger.active, x, values, instances.optimum),
            *(operand(float(step)), ledger.spent, ledger.best, operand(self._by_lane(ess))),
        )

    def end(self, lanes: NDArray[np.intp], slot: int, step: int, x: Array, ess: ArrayLike) -> None:
        """Note that these lanes end, at the points `x`, with one row for each of them."""
        ledger = self._ledger
        rows = ledger.rows[lanes]
        self._end_x[rows], self._end_step[rows], self._end_slot[rows] = x, step, slot
        self._end_spent[rows], self._end_best[rows] = ledger.spent[lanes], ledger.best[lanes]
        self._end_ess[rows] = self._by_lane(ess)[lanes]

    def _by_lane(self, numbers: ArrayLike) -> Array:
        """Take one number, or one for each lane. A kernel would read past the end of fewer."""
        return np.broadcast_to(np.reshape(numbers, (-1, 1, 1)), (len(self._ledger.rows), 1, 1))

    def results(self, cpu_seconds: float) -> Runs:
        """Judge every run where it ended. They share the CPU time by the steps that they took."""
        x, used, rows = self._end_x, self._used, np.arange(len(self._used))
        ends = np.zeros((len(x), len(CHECKPOINT) + x.shape[2]), order="F")
        values, _ = self._instances.evaluate(x, False, used[:, None, None])
        kernels.observe(
            *(ends, rows, used, x, values, self._instances.optimum),
            *(self._end_step, self._end_spent, self._end_best, self._end_ess),
        )
        end, final_x = dict(zip(CHECKPOINT, ends.T, strict=False)), ends[:, len(CHECKPOINT) :]
        diverged = np.isnan(end["value"])
        end["distance"][diverged] = final_x[diverged] = np.nan
        self._trajectory[rows, self._end_slot] = ends[:, : self._trajectory.shape[2]]

        metrics = np.empty(len(rows), METRICS)
        metrics["final_value"], metrics["final_distance"] = end["value"], end["distance"]
        metrics["steps"], metrics["diverged"] = end["step"], diverged
        for name in ("best_value", "evaluations", "gradients"):
            metrics[name] = end[name]
        work = (end["step"] + 1) * used
        metrics["cpu_seconds"] = cpu_seconds * work / work.sum()
        runs = Runs(0, metrics, final_x, self._ledger.hits.T, self._trajectory)
        return runs.part(slice(np.count_nonzero(used)), first=0)
