"""Single runs, as rows."""

from typing import Any

import numpy as np

from optsweep.analysis.labels import describe
from optsweep.analysis.models import Checkpoint, Run, RunRow
from optsweep.analysis.selection import CellResult, Selection
from optsweep.runs import CHECKPOINT, Runs
from optsweep.statistics.tally import final_gaps, spent, succeeded


def run_columns(selection: Selection, member: CellResult, runs: Runs) -> dict[str, np.ndarray]:
    """Return the figures of runs by name. One that is undefined is NaN."""
    metrics, landscape = runs.metrics, member.cell.landscape
    reached, evaluations, gradients = spent(runs, member.target)
    cost = evaluations + float(selection.weight(member.cell)) * gradients
    success = succeeded(metrics, member.criterion, landscape)
    return {
        "success": np.ma.masked_array(success, not member.judgeable),
        **{name: metrics[name] for name in metrics.dtype.names or ()},
        "final_gap": final_gaps(metrics, landscape) + (np.nan if member.wrong_minimum else 0),
        "runtime": np.where(reached, cost, np.nan),
    }


def run_rows(
    selection: Selection, member: CellResult, runs: Runs, kept: np.ndarray
) -> list[RunRow]:
    columns = {"index": runs.first + np.arange(len(runs)), "final_x": runs.final_x}
    columns |= run_columns(selection, member, runs)
    rows = zip(*(listed(column[kept]) for column in columns.values()), strict=True)
    return [
        RunRow(**dict(zip(columns, row, strict=True)), criterion=member.criterion.text)
        for row in rows
    ]


def run_with_trajectory(selection: Selection, member: CellResult, runs: Runs) -> Run:
    """Return the one run that `runs` holds."""
    (row,) = run_rows(selection, member, runs, np.array([True]))
    checkpoints = [
        Checkpoint(**dict(zip(CHECKPOINT, numbers, strict=False)), x=numbers[len(CHECKPOINT) :])
        for numbers in listed(runs.trajectory[0])
        if numbers[0] is not None
    ]
    return Run(**dict(row), **run_names(member, runs.first), trajectory=checkpoints)


def run_names(member: CellResult, index: int) -> dict[str, Any]:
    names = {axis: member.axes[axis] for axis in ("method", "function")}
    settings = {axis: value for axis, value in member.axes.items() if axis not in names}
    return {"title": f"Run {index} of {describe(names)}", "settings": describe(settings)}


def listed(array: np.ndarray) -> list:
    """Return nested lists, with None for what is not finite."""
    wanting = ~np.isfinite(np.asarray(array))
    return (np.where(wanting, None, array) if wanting.any() else array).tolist()  # type: ignore[call-overload]
