"""When runs are recorded, and how those stand that are recorded by their evaluations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.core.arrays import Array, Mask, full, in_lanes
from optsweep.core.cell import Cell


def checkpoint_steps(cell: Cell, geometric: bool) -> NDArray[np.int64]:
    """The steps at which runs are recorded, from 0 to the last, each once."""
    spare = cell.steps - (cell.checkpoints - 1)
    share = np.linspace(0, 1, cell.checkpoints)
    extra = (spare + 1.0) ** share - 1 if geometric else spare * share
    return np.arange(cell.checkpoints) + np.rint(extra).astype(np.int64)


class Snapshots:
    """What each run had spent and found at each checkpoint, even one in the middle of a call."""

    def __init__(self, cell: Cell, runs: int) -> None:
        lanes = len(in_lanes(np.arange(runs)))
        self.counts = np.append(checkpoint_steps(cell, geometric=True), np.inf)
        self._taken = (np.arange(lanes) < runs).astype(np.int64)
        self._table = full((lanes, cell.checkpoints, 3 + cell.landscape.free), 0.0)
        self._table[:, 0, 2] = np.inf

    def take(self, rows: NDArray[np.intp], *call_and_accounts: Any) -> None:
        kernels.snapshot(self._table, self._taken, self.counts, rows, *call_and_accounts)

    def read(self) -> Iterator[tuple[float, Mask, Array, Array, Array]]:
        """Yield each count, the runs that got there, what they spent, their best value and x."""
        for slot in range(self._taken.max()):
            table = self._table[:, slot]
            count = float(self.counts[slot])
            yield count, self._taken > slot, table[:, :2], table[:, 2], table[:, None, 3:]
