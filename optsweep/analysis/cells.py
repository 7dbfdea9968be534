"""The row of figures of each cell."""

from collections.abc import Iterator

from optsweep.analysis.models import CellRow, finite
from optsweep.analysis.selection import CellResult, Selection
from optsweep.statistics import wilson
from optsweep.statistics.runtime import ert
from optsweep.statistics.tally import Tally


def cell_rows(selection: Selection) -> Iterator[CellRow]:
    totals = selection.tallies()
    return (_row(selection, member, totals[member.id]) for member in selection.members)


def _row(selection: Selection, member: CellResult, total: Tally) -> CellRow:
    cell, runs = member.cell, total.runs
    weight, target, judged = selection.weight(cell), member.target, member.judgeable
    low, high = wilson(total.successes, runs) if runs and judged else (None, None)
    runtime = total.runtime_evaluations + weight * total.runtime_gradients
    parity = selection.parity
    return CellRow(
        id=member.id,
        method=cell.method,
        function=cell.landscape.name,
        method_label=str(member.axes["method"]),
        function_label=str(member.axes["function"]),
        m=cell.landscape.m,
        N=cell.N,
        steps=cell.steps,
        params=cell.params,
        axes=member.axes,
        runs=runs,
        runs_total=member.runs_total if parity is None else (member.runs_total + 1 - parity) // 2,
        criterion=member.criterion.text,
        successes=total.successes if judged else None,
        success_rate=total.successes / runs if runs and judged else None,
        ci_low=low,
        ci_high=high,
        diverged=total.diverged,
        ert=finite(ert(runtime, total.reached)) if target else None,
        ert_target=target.limit if target else None,
        ert_target_kind=target.kind if target else None,
        ert_reached=total.reached if target else 0,
        gradient_weight=weight,
        mean_steps=total.steps / runs if runs else None,
        mean_evaluations=total.evaluations / runs if runs else None,
        mean_gradients=total.gradients / runs if runs else None,
        cpu_seconds=total.cpu_seconds,
        tuned=list(selection.tuned),
        error=member.error,
        withheld=member.wrong_minimum,
    )
