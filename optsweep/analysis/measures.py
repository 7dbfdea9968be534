"""The figures that a grid can show, each with its interval where it has one."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optsweep.analysis.choices import Metric
from optsweep.analysis.selection import Batch, Member, Selection
from optsweep.statistics import wilson
from optsweep.statistics.quantiles import median_interval
from optsweep.statistics.runtime import ert, ert_interval
from optsweep.statistics.tally import Tally, spent, succeeded, target_index

TITLES: dict[Metric, str] = {
    "success_rate": "Success rate",
    "ert": "Expected running time",
    "final_gap": "Median final gap",
    "final_value": "Median final value",
    "steps": "Mean steps until a run ends",
    "evaluations": "Mean cost until a run ends",
    "cpu_seconds": "Mean CPU seconds until a run ends",
    "divergence_rate": "Divergence rate",
}


class Measure(NamedTuple):
    """A figure of one cell. NaN is undefined."""

    runs: int = 0
    successes: int = 0
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def measure(selection: Selection, metric: Metric) -> dict[str, Measure]:
    """Return the metric of each cell."""
    if metric in ("ert", "final_gap", "final_value"):
        stored = selection.batches("hits") if metric == "ert" else selection.batches()
        return {member.id: Measure() for member in selection.members} | {
            member.id: _from_runs(selection, member, batches, metric) for member, batches in stored
        }
    totals = selection.tallies(runtimes=False)
    return {
        member.id: _from_totals(totals[member.id], selection.weight(member.cell), metric)
        for member in selection.members
    }


def notes(selection: Selection, metric: Metric) -> list[str]:
    """Return what a reader must know to interpret the metric."""
    match metric:
        case "success_rate":
            return [selection.criterion_note]
        case "ert":
            return [f"Target: gap ≤ {selection.target:.3g}", selection.cost_note]
        case "evaluations":
            return [selection.cost_note]
    return []


def _from_totals(total: Tally, weight: float, metric: Metric) -> Measure:
    if not total.runs:
        return Measure()
    if metric in ("success_rate", "divergence_rate"):
        count = total.successes if metric == "success_rate" else total.diverged
        return Measure(total.runs, total.successes, count / total.runs, *wilson(count, total.runs))
    sums = {
        "steps": total.steps,
        "evaluations": total.evaluations + weight * total.gradients,
        "cpu_seconds": total.cpu_seconds,
    }
    return Measure(total.runs, total.successes, sums[metric] / total.runs)


def _from_runs(
    selection: Selection, member: Member, batches: Iterator[Batch], metric: Metric
) -> Measure:
    landscape, target = member.cell.landscape, target_index(selection.success)
    successes, figures, arrivals = 0, [], []
    for _, runs in batches:
        successes += int(succeeded(runs.metrics, selection.success, landscape).sum())
        if metric == "ert":
            reached, evaluations, gradients = spent(runs.metrics, runs.hits[:, target])
            figures.append(evaluations + float(selection.weight(member.cell)) * gradients)
            arrivals.append(reached)
        else:
            figures.append(runs.metrics["final_value"].copy())
    values = np.concatenate(figures)
    if metric == "final_value":
        return Measure(len(values), successes, *median_interval(values))
    if landscape.minimum is None:
        return Measure(len(values), successes)
    if metric == "final_gap":
        return Measure(len(values), successes, *median_interval(values - landscape.minimum))
    reached = np.concatenate(arrivals)
    expected = ert(float(values.sum()), int(reached.sum()))
    return Measure(len(values), successes, expected, *ert_interval(values, reached))
