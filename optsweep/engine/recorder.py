"""Trajectories and final results. Watching a run costs it no evaluations."""

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.arrays import Array, unpacked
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


def observe(
    instances: Instances, x: Array, wanted: NDArray[np.bool_]
) -> tuple[Array, Array, Array]:
    """Return each run's lowest value, its least distance to the optimum, and its lowest point."""
    values, _ = instances.evaluate(x, False, wanted[:, None, None])
    return kernels.summarize(x, values, instances.optimum)


class Recorder:
    """Collects the checkpoints and the ends of a batch, by the rows of its ledger."""

    def __init__(self, cell: Cell, instances: Instances, ledger: Ledger, points: int) -> None:
        lanes = len(ledger.rows)
        self._instances, self._ledger, self._coordinates = instances, ledger, cell.coordinates
        self._used = ledger.active.copy()
        columns = len(CHECKPOINT) + cell.coordinates
        self._trajectory = np.full((columns, cell.checkpoints, lanes), np.nan)
        self._end = unpacked(np.zeros((points, cell.landscape.m, lanes)))
        self._end_step, self._end_slot = np.zeros((2, lanes), np.int64)
        self._end_ess = np.full(lanes, np.nan)

    def checkpoint(self, slot: int, step: int, instances: Instances, x: Array, ess: Array) -> None:
        """Record the active lanes, whose instances these are."""
        active, rows = self._ledger.active, self._ledger.rows
        columns = self._columns(rows, step, *observe(instances, x, active), ess)
        self._trajectory[:, slot, rows[active]] = columns[:, active]

    def end(self, lanes: NDArray[np.intp], slot: int, step: int, x: Array, ess: Array) -> None:
        """Note that these lanes end, at the points `x`, with one row for each of them."""
        rows = self._ledger.rows[lanes]
        self._end[rows], self._end_ess[rows] = x, ess[lanes]
        self._end_step[rows], self._end_slot[rows] = step, slot

    def results(self, cpu_seconds: float) -> Runs:
        """Judge every run where it ended. They share the CPU time by the steps that they took."""
        ledger, rows = self._ledger, np.arange(len(self._used))
        value, distance, point = observe(self._instances, self._end, self._used)
        diverged = ~np.isfinite(value)
        value[diverged] = distance[diverged] = point[diverged] = np.nan
        columns = self._columns(rows, self._end_step, value, distance, point, self._end_ess)
        self._trajectory[:, self._end_slot, rows] = columns

        metrics = np.empty(len(rows), METRICS)
        metrics["final_value"], metrics["final_distance"] = value, distance
        metrics["best_value"], metrics["diverged"] = ledger.best, diverged
        metrics["evaluations"], metrics["gradients"] = ledger.spent.T
        metrics["steps"] = self._end_step
        work = (self._end_step + 1) * self._used
        metrics["cpu_seconds"] = cpu_seconds * work / work.sum()
        runs = Runs(0, metrics, point, ledger.hits.T, self._trajectory.T)
        return runs.part(slice(np.count_nonzero(self._used)), first=0)

    def _columns(
        self,
        rows: NDArray[np.intp],
        step: int | NDArray[np.int64],
        value: Array,
        distance: Array,
        point: Array,
        ess: Array,
    ) -> Array:
        columns = np.empty((len(self._trajectory), len(rows)))
        columns[0], columns[1:3] = step, self._ledger.spent[rows].T
        columns[3:7] = value, self._ledger.best[rows], distance, ess
        columns[7:] = point.T[: self._coordinates]
        return columns
