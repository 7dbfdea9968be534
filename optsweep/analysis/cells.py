"""The row of figures of each cell."""

from collections.abc import Iterator

from optsweep.analysis.models import CellRow, finite
from optsweep.analysis.selection import Member, Selection
from optsweep.statistics import wilson
from optsweep.statistics.runtime import ert
from optsweep.statistics.tally import Tally


def cell_rows(selection: Selection) -> Iterator[CellRow]:
    totals, target = selection.tallies(), selection.target
    return (_row(selection, member, totals[member.id], target) for member in selection.members)


def _row(selection: Selection, member: Member, total: Tally, target: float) -> CellRow:
    cell, runs = member.cell, total.runs
    weight, known = selection.weight(cell), cell.landscape.minimum is not None
    low, high = wilson(total.successes, runs) if runs else (None, None)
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
        successes=total.successes,
        success_rate=total.successes / runs if runs else None,
        ci_low=low,
        ci_high=high,
        diverged=total.diverged,
        ert=finite(ert(runtime, total.reached)) if known else None,
        ert_target=target if known else None,
        ert_reached=total.reached,
        gradient_weight=weight,
        mean_steps=total.steps / runs if runs else None,
        mean_evaluations=total.evaluations / runs if runs else None,
        mean_gradients=total.gradients / runs if runs else None,
        cpu_seconds=total.cpu_seconds,
        tuned=list(selection.tuned),
        error=member.error,
    )
