"""Recompute a run with every step and particle."""

from typing import NamedTuple

import numpy as np

from optsweep import catalogue
from optsweep.core import limits
from optsweep.core.arrays import Array
from optsweep.core.cell import Cell, Job
from optsweep.core.errors import OptsweepError
from optsweep.engine.run import run_alike
from optsweep.protocol.function import Function
from optsweep.runs import Runs


class Trace(NamedTuple):
    """One run: its results, its points (steps + 1, points, coordinates), and their values."""

    runs: Runs
    x: Array
    values: Array


def replay(
    cell: Cell, index: int, coordinates: int | None = None, function: Function | None = None
) -> Trace:
    """Recompute run `index`, keeping the first `coordinates` of each point, or all."""
    path: list[Array] = []
    values: list[Array] = []

    def watch(x: Array, f: Array) -> None:
        path.append(x[:, :coordinates].copy())
        values.append(f.copy())
        # Only a run that may stop early gets the chance to do so before it is refused.
        certain = cell.stop_gap is None and cell.stop_move is None and cell.budget is None
        numbers = (cell.steps + 1 if certain else len(path)) * path[0].size
        if numbers > limits.REPLAY_NUMBERS:
            raise OptsweepError(
                f"this replay has at least {numbers:,} numbers (steps × points × coordinates); "
                f"the limit is {limits.REPLAY_NUMBERS:,}. Ask for fewer coordinates"
            )

    (runs,) = run_alike(
        [Job(cell, index, 1)], function or catalogue.function_of(cell.landscape), watch
    )
    steps = int(runs.metrics["steps"][0])
    return Trace(runs, np.array(path[: steps + 1]), np.array(values[: steps + 1]))
