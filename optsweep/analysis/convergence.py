"""How runs progress against their cost: the median, with quantile bands."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from optsweep.analysis.choices import Quantity
from optsweep.analysis.layout import arrange, axis_values, default_series, hashable, labels_of
from optsweep.analysis.models import Convergence, ConvergenceSeries, finite
from optsweep.analysis.queries import ConvergenceQuery
from optsweep.analysis.selection import CellResult, IndexedRuns, Selection
from optsweep.analysis.tuning import select
from optsweep.core.errors import SpecError
from optsweep.runs import CHECKPOINT
from optsweep.statistics.quantiles import quantile_curves

LEVELS = {"q10": 0.1, "q25": 0.25, "median": 0.5, "q75": 0.75, "q90": 0.9}
#: More runs than this would not visibly move a quantile.
MOST_RUNS = 1000
MOST_CHECKPOINTS = 2_000_000
MOST_COSTS = 256
MOST_CELLS = 2000

COLUMNS: dict[Quantity, str] = {
    "best_gap": "best_value",
    "gap": "value",
    "distance": "distance",
    "ess": "ess",
}
TITLES: dict[Quantity, str] = {
    "best_gap": "Best gap so far",
    "gap": "Current gap",
    "distance": "Distance to the minimizer",
    "ess": "Effective sample size",
}


def convergence(sweep: Selection, query: ConvergenceQuery) -> Convergence:
    """Return a curve for each cell, over its first `MOST_RUNS` runs."""
    selection = select(sweep, query)
    if len(selection.members) > MOST_CELLS:
        cause = f"{len(selection.members):,} curves are over the limit of {MOST_CELLS:,}"
        raise SpecError.at(("where",), f"{cause}; filter the cells")
    by = default_series(selection, query.by)
    checkpoints = max(member.cell.checkpoints for member in selection.members)
    most = min(MOST_RUNS, MOST_CHECKPOINTS // checkpoints)
    span = range(most if selection.parity is None else 2 * most)
    gaps = query.quantity in ("best_gap", "gap")
    shown = selection.only(
        [m for m in selection.members if query.quantity == "ess" or not m.wrong_minimum]
    )
    bands = {
        member.id: _bands(member, batches, selection.weight(member.cell), query.quantity)
        for member, batches in shown.sound().batches("trajectory", span=span)
    }
    empty = {"runs": 0, "cost": []} | {name: [] for name in LEVELS}

    series, labels = [], labels_of(selection, by)
    for group in arrange(selection, (by,)):
        members = {hashable(member.at(by)): member for member in group.members}
        for value in axis_values(group.members, by, labels):
            member = members[hashable(value)]
            place = {"panel": group.title, "label": value, "axes": member.axes}
            series.append(
                ConvergenceSeries(**place, cells=[member.id], **bands.get(member.id, empty))
            )

    notes = ["Median, with the middle 50% and 80% of runs", selection.cost_note]
    unknown = any(member.cell.landscape.minimum is None for member in selection.members)
    if query.quantity != "ess":
        notes += selection.withheld_notes
    if query.quantity in ("gap", "distance"):
        early = query.quantity == "distance" and selection.members[0].cell.engine == 1
        notes.append(
            "Of the nearest particle" if early else "Of the point that the method would return"
        )
    if unknown and gaps:
        notes.append("Where the minimum is unknown, the value stands for the gap")
    if bands and all(value is None for one in series for value in one.q10):
        notes.append("These runs have no finite values of this quantity")
    return Convergence(
        title=TITLES[query.quantity],
        by=by,
        quantity=query.quantity,
        series=series,
        **selection.caption(*notes),
    )


def _bands(
    member: CellResult, batches: Iterator[IndexedRuns], weight: float, quantity: Quantity
) -> dict[str, Any]:
    columns = [CHECKPOINT.index(name) for name in ("evaluations", "gradients", COLUMNS[quantity])]
    parts = [runs.trajectory[:, :, columns] for _, runs in batches]
    evaluations, gradients, values = np.moveaxis(np.concatenate(parts), 2, 0)
    costs = evaluations + weight * gradients
    if quantity in ("best_gap", "gap"):
        values = values - (member.cell.landscape.minimum or 0.0)
    # The longest run's checkpoints span those of all the others.
    longest = costs[np.nanmax(costs, axis=1).argmax()]
    at = np.unique(longest[~np.isnan(longest)])
    at = at[np.unique(np.linspace(0, len(at) - 1, MOST_COSTS).round().astype(int))]
    curves = quantile_curves(costs, values, at, tuple(LEVELS.values())).tolist()
    quantiles = {name: list(map(finite, curve)) for name, curve in zip(LEVELS, curves, strict=True)}
    return {"runs": len(costs), "cost": at.tolist(), **quantiles}
