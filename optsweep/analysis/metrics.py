"""The figures that a grid can show. A new one is an entry of `METRICS`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.selection import Basis, Selection
from optsweep.core.arrays import Array
from optsweep.runs import Runs
from optsweep.statistics import wilson
from optsweep.statistics.quantiles import median_interval
from optsweep.statistics.runtime import ert, ert_interval
from optsweep.statistics.tally import Tally, spent, succeeded


class Measure(NamedTuple):
    """A figure of one cell, with its 95% interval. NaN is undefined."""

    runs: int = 0
    successes: int = 0
    diverged: int = 0
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    #: The lowest value that the runs met, if the figure is from their totals.
    lowest: float | None = None


@dataclass(frozen=True)
class Metric:
    """A figure follows from a cell's totals, which is quick, or else from numbers for each run.

    Attributes:
        of_totals: from the totals and the price of a gradient, the figure and any interval.
        of_each_run: from a cell, some runs and that price, rows of numbers with a column for each.
        of_all_runs: from those of all the runs, the figure and any interval; nothing if undefined.
        notes: what a reader must know to interpret it.
        withheld: whether it would rest on a minimum that is wrong.
        rate: whether it is a share of the runs.
        sign: 1 if lower is better, and else −1.
        priced: whether it is a cost, and so depends on the price of a gradient.
        basis: what it needs to know of runs that are cut short.
    """

    title: str
    of_totals: Callable[[Tally, float], tuple[float, ...]] | None = None
    of_each_run: Callable[[CellResult, Runs, float], Array] = lambda *_: np.empty(0)
    of_all_runs: Callable[[CellResult, Array], tuple[float, ...]] = lambda *_: ()
    notes: Callable[[Selection], list[str]] = lambda _: []
    withheld: Callable[[CellResult], object] = lambda _: False
    rate: bool = False
    sign: int = 1
    priced: bool = False
    basis: Basis = "costs"

    def measure(self, selection: Selection) -> dict[str, Measure]:
        """Return the figure of each cell."""
        selection = selection.resting_on(self.basis)
        found = {member.id: Measure() for member in selection.members}
        found |= self._from_totals(selection) if self.of_totals else self._from_runs(selection)
        hidden = (member.id for member in selection.members if self.withheld(member))
        return found | {id: Measure(*found[id][:3]) for id in hidden}

    def _from_totals(self, selection: Selection) -> dict[str, Measure]:
        assert self.of_totals
        totals = selection.tallies(runtimes=False)
        found = {}
        for member in selection.members:
            if (total := totals[member.id]).runs:
                figures = self.of_totals(total, selection.weight(member.cell))
                found[member.id] = Measure(*total[:3], *figures)._replace(lowest=total.lowest)
        return found

    def _from_runs(self, selection: Selection) -> dict[str, Measure]:
        found = {}
        for member, batches in selection.batches("hits") if self.priced else selection.batches():
            counts = np.zeros(3, int)
            numbers = []
            for _, runs in batches:
                successes = succeeded(runs.metrics, member.criterion, member.cell.landscape)
                counts += len(runs), successes.sum(), runs.metrics["diverged"].sum()
                numbers.append(self.of_each_run(member, runs, selection.weight(member.cell)))
            found[member.id] = Measure(
                *counts.tolist(), *self.of_all_runs(member, np.hstack(numbers))
            )
        return found


def _share(count: int, runs: int) -> tuple[float, ...]:
    return count / runs, *wilson(count, runs)


def _runtimes(member: CellResult, runs: Runs, weight: float) -> Array:
    reached, evaluations, gradients = spent(runs, member.target)
    return np.stack([evaluations + float(weight) * gradients, reached])


def _expected(member: CellResult, numbers: Array) -> tuple[float, ...]:
    costs = numbers[0]
    reached = numbers[1] > 0
    if member.target is None:
        return ()
    return ert(float(costs.sum()), int(reached.sum())), *ert_interval(costs, reached)


def _final_values(member: CellResult, runs: Runs, weight: float) -> Array:
    return runs.metrics["final_value"].copy()


def _median_gap(member: CellResult, values: Array) -> tuple[float, ...]:
    minimum = member.minimum
    return () if minimum is None else median_interval(values - minimum)


METRICS = {
    "success_rate": Metric(
        "Success rate",
        of_totals=lambda total, _: _share(total.successes, total.runs),
        notes=lambda selection: selection.criterion_notes,
        withheld=lambda member: not member.judgeable,
        rate=True,
        sign=-1,
        basis="outcomes",
    ),
    "ert": Metric(
        "Expected running time",
        of_each_run=_runtimes,
        of_all_runs=_expected,
        notes=lambda selection: [*selection.target_notes, selection.cost_note],
        withheld=lambda member: member.wrong_minimum,
        priced=True,
    ),
    "final_gap": Metric(
        "Median final gap",
        of_each_run=_final_values,
        of_all_runs=_median_gap,
        notes=lambda selection: selection.gap_notes,
        withheld=lambda member: member.wrong_minimum,
        basis="values",
    ),
    "final_value": Metric(
        "Median final value",
        of_each_run=_final_values,
        of_all_runs=lambda _, values: median_interval(values),
        basis="values",
    ),
    "steps": Metric("Mean steps until a run ends", lambda total, _: (total.steps / total.runs,)),
    "evaluations": Metric(
        "Mean cost until a run ends",
        lambda total, weight: ((total.evaluations + weight * total.gradients) / total.runs,),
        notes=lambda selection: [selection.cost_note],
        priced=True,
    ),
    "cpu_seconds": Metric(
        "Mean CPU seconds until a run ends", lambda total, _: (total.cpu_seconds / total.runs,)
    ),
    "divergence_rate": Metric(
        "Divergence rate", lambda total, _: _share(total.diverged, total.runs), rate=True
    ),
}
