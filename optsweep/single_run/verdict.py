"""Judge a single run: its status, which is 0 for a success, and its message."""

import numpy as np

from optsweep.core.cell import Cell
from optsweep.core.criterion import Criterion
from optsweep.engine.convergence import Trail, why_unconverged
from optsweep.runs import Runs
from optsweep.statistics.tally import contradicts, succeeded, tally

_DIVERGED = 2, "The run diverged."


def by_criterion(cell: Cell, runs: Runs, criterion: Criterion) -> tuple[int, str]:
    if runs.metrics["diverged"][0]:
        return _DIVERGED
    lowest = tally(runs, criterion, cell).lowest
    if criterion.value is None and contradicts(lowest, criterion, cell):
        return 3, f"The stated minimum is wrong: the run reached {lowest:.10g}."
    if succeeded(runs.metrics, criterion, cell.landscape)[0]:
        return 0, f"The run met its criterion: {criterion.text}."
    return 1, f"The run missed its criterion: {criterion.text}."


def by_convergence(cell: Cell, runs: Runs, trail: Trail) -> tuple[int, str]:
    metrics = runs.metrics[0]
    if metrics["diverged"]:
        return _DIVERGED
    if _came_to_rest(cell, metrics):
        return 0, f"The run converged: its last step was shorter than {cell.stop_move:g}."
    reason = why_unconverged(cell, runs.final_x[0], float(metrics["final_value"]), trail)
    if reason:
        return 1, f"The run did not converge: {reason}."
    return 0, "The run converged to a local minimum. A lower one may lie elsewhere."


def _came_to_rest(cell: Cell, metrics: np.void) -> bool:
    """Whether `stop: {move}` ended the run, while it had steps and a budget to go on with."""
    steps = int(metrics["steps"])
    if cell.stop_move is None or not 0 < steps < cell.steps:
        return False
    spent = metrics["evaluations"] + cell.gradient_weight * metrics["gradients"]
    return cell.budget is None or spent + spent / steps <= cell.budget
