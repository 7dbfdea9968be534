"""The one counter of evaluations, for every method."""

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels, limits
from optsweep.arrays import Array, packed
from optsweep.cell import Cell
from optsweep.runs import TARGETS

_EVERYWHERE = np.empty((0, 0), bool)


class Ledger:
    """What each run has spent and found.

    Its accounts have a row for each run that the batch began with. Lane k of the batch as it now
    is holds the run in row `rows[k]`, and is charged only while `active[k]`.

    Attributes:
        spent: (runs, 2), function and gradient evaluations.
        best_x: (runs, m), kept only if asked for or needed to stop at a gap.
        broke: the lanes that asked for more than their budget had left.
        arrived: the lanes that evaluated a point within the gap that stops a run.
        suspect: the lanes that met a value that is not finite, and so may have diverged.
        news: whether any lane is in one of those three.
    """

    def __init__(self, cell: Cell, runs: int, lanes: int, keep_best: bool) -> None:
        self.spent = np.zeros((lanes, 2), np.int64)
        self.best = np.full(lanes, np.inf)
        keep_best = keep_best or cell.stop_gap is not None
        self.best_x = np.full((lanes, cell.landscape.m * keep_best), np.nan)
        self.hits = np.zeros((2, len(TARGETS), lanes), np.uint32)
        self.rows = np.arange(lanes)
        self.active = self.rows < runs
        self.clear_news()

        self._reached = np.zeros(lanes, np.int64)
        self._budget = cell.budget or limits.EVALUATIONS
        self._minimum = np.nan if cell.landscape.minimum is None else cell.landscape.minimum
        self._stop_gap = -np.inf if cell.stop_gap is None else cell.stop_gap

    def charge(
        self, points: int, gradient: bool, where: NDArray[np.bool_] | None
    ) -> NDArray[np.bool_]:
        """Charge for a call before it is made, and return which of its points are paid for."""
        marks = _EVERYWHERE if where is None else self._marks(where, points)
        self.news |= kernels.charge(
            points,
            marks,
            int(gradient),
            self._budget,
            self.rows,
            self.active,
            self.broke,
            self.spent,
        )
        active = self.active[:, None, None]
        return active if where is None else active & marks.T[:, :, None]

    def track(self, x: Array, values: Array, gradient: bool, paid: NDArray[np.bool_]) -> None:
        """Note the best values of a call, and the targets that they reach."""
        lanes = len(self.rows)
        self.news |= kernels.track(
            packed(x, lanes),
            packed(values, lanes),
            np.ascontiguousarray(paid[:, :, 0].T),
            int(gradient),
            self._minimum,
            self._stop_gap,
            TARGETS,
            self.rows,
            self.active,
            self.arrived,
            self.suspect,
            self.spent,
            self.best,
            self.best_x,
            self._reached,
            self.hits,
            np.empty((2, lanes)),
        )

    def keep(self, lanes: NDArray[np.intp]) -> None:
        """Go on with some of the lanes."""
        self.rows, self.active = self.rows[lanes], self.active[lanes]
        self.clear_news()

    def clear_news(self) -> None:
        self.broke, self.arrived, self.suspect = np.zeros((3, len(self.rows)), bool)
        self.news = False

    def _marks(self, where: NDArray[np.bool_], points: int) -> NDArray[np.bool_]:
        """Lay a mask out as (points or 1, lanes)."""
        whole_runs = where.shape[1:] == (1, 1)
        marks = np.empty((1 if whole_runs else points, len(self.rows)), bool)
        marks.T[:, :, None] = where
        return marks
