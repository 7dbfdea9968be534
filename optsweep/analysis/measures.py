"""The figures that a grid can show, each with its interval where it has one."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optsweep.analysis.choices import Metric
from optsweep.analysis.labels import describe
from optsweep.analysis.selection import CellResult, IndexedRuns, Selection
from optsweep.statistics import wilson
from optsweep.statistics.quantiles import median_interval
from optsweep.statistics.runtime import ert, ert_interval
from optsweep.statistics.tally import Tally, spent, succeeded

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
    diverged: int = 0
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def withheld(member: CellResult, metric: Metric) -> bool:
    """Whether the figure would rest on a minimum that is wrong."""
    if metric == "success_rate":
        return not member.judgeable
    return metric in ("ert", "final_gap") and bool(member.wrong_minimum)


def measure(selection: Selection, metric: Metric) -> dict[str, Measure]:
    """Return the metric of each cell."""
    found = _measure(selection, metric)
    hidden = (member.id for member in selection.members if withheld(member, metric))
    return found | {id: Measure(*found[id][:3]) for id in hidden}


def _measure(selection: Selection, metric: Metric) -> dict[str, Measure]:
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
            return selection.criterion_notes
        case "ert":
            return [*selection.target_notes, selection.cost_note]
        case "final_gap":
            return selection.withheld_notes
        case "evaluations":
            return [selection.cost_note]
    return []


def divergence_note(selection: Selection, measured: dict[str, Measure]) -> str:
    runs, diverged = (
        sum(getattr(m, name) for m in measured.values()) for name in ("runs", "diverged")
    )
    if diverged in (0, runs):
        return "Every run diverged" if diverged else "No run diverged"
    lost = [m for m in selection.members if 0 < measured[m.id].diverged == measured[m.id].runs]
    note = f"{diverged:,} of {runs:,} runs diverged"
    if not lost:
        return note
    others = f" and of {len(lost) - 1:,} more cells" if lost[1:] else ""
    return f"{note}: every run of {describe(lost[0].axes)}{others}"


def _from_totals(total: Tally, weight: float, metric: Metric) -> Measure:
    if not total.runs:
        return Measure()
    if metric in ("success_rate", "divergence_rate"):
        count = total.successes if metric == "success_rate" else total.diverged
        return Measure(*total[:3], count / total.runs, *wilson(count, total.runs))
    sums = {
        "steps": total.steps,
        "evaluations": total.evaluations + weight * total.gradients,
        "cpu_seconds": total.cpu_seconds,
    }
    return Measure(*total[:3], sums[metric] / total.runs)


def _from_runs(
    selection: Selection, member: CellResult, batches: Iterator[IndexedRuns], metric: Metric
) -> Measure:
    landscape, target = member.cell.landscape, member.target
    successes, diverged, figures, arrivals = 0, 0, [], []
    for _, runs in batches:
        successes += int(succeeded(runs.metrics, member.criterion, landscape).sum())
        diverged += int(runs.metrics["diverged"].sum())
        if metric == "ert":
            reached, evaluations, gradients = spent(runs, target)
            figures.append(evaluations + float(selection.weight(member.cell)) * gradients)
            arrivals.append(reached)
        else:
            figures.append(runs.metrics["final_value"].copy())
    values = np.concatenate(figures)
    counts = len(values), successes, diverged
    if metric == "final_value":
        return Measure(*counts, *median_interval(values))
    if metric == "final_gap" and landscape.minimum is not None:
        return Measure(*counts, *median_interval(values - landscape.minimum))
    if metric == "final_gap" or target is None:
        return Measure(*counts)
    reached = np.concatenate(arrivals)
    expected = ert(float(values.sum()), int(reached.sum()))
    return Measure(*counts, expected, *ert_interval(values, reached))
