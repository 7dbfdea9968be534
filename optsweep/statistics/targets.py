"""What runtimes are measured to, and when runs first got there."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.core.cell import Cell
from optsweep.core.criterion import Criterion
from optsweep.runs import TARGETS, Runs, has_history

#: The target of the ERT under a distance.
DEFAULT_GAP = 1e-2


class Target(NamedTuple):
    """A `gap` or a `value`. It is reached by a value that is at most `limit` above `base`.

    Attributes:
        place: among a run's exact hits, if it is one of those. Else the history answers for it.
    """

    kind: Literal["gap", "value"]
    limit: float
    base: float = 0.0
    place: int | None = None

    def __str__(self) -> str:
        return f"{self.kind} ≤ {self.limit:.{6 if self.kind == 'gap' else 10}g}"


def target_of(criterion: Criterion, cell: Cell) -> Target | None:
    """Return the criterion's gap or value, or as near to it as the cell's runs can answer for."""
    if not has_history(cell):
        return _recorded_target(criterion, cell)
    if criterion.value is not None:
        return Target("value", criterion.value)
    minimum = criterion.minimum(cell.landscape)
    if minimum is None:
        return None
    gap = DEFAULT_GAP * cell.landscape.unit if criterion.gap is None else criterion.gap
    return gap_target(gap, minimum, cell)


def gap_target(gap: float, minimum: float, cell: Cell) -> Target:
    if cell.landscape.minimum is None or gap == 0:
        return Target("gap", gap, minimum)
    (places,) = np.nonzero(abs(TARGETS * cell.landscape.unit - gap) <= 1e-12 * gap)
    return Target("gap", gap, minimum, int(places[0]) if len(places) else None)


def standard_targets(minimum: float, cell: Cell) -> list[Target]:
    """Return COCO's 51."""
    gaps = (TARGETS * cell.landscape.unit).tolist()
    exact = cell.landscape.minimum is not None
    return [Target("gap", gap, minimum, k if exact else None) for k, gap in enumerate(gaps)]


def _recorded_target(criterion: Criterion, cell: Cell) -> Target | None:
    """Runs without a history have their hits alone. Take the next stricter of those."""
    minimum = cell.landscape.minimum
    unit = cell.landscape.unit
    if minimum is None:
        if cell.goal is None or cell.goal != criterion.value:
            return None
        return Target("value", cell.goal, place=0)
    gap = DEFAULT_GAP if criterion.gap is None else criterion.gap / unit
    place = min(int(np.count_nonzero(gap * (1 + 1e-12) < TARGETS)), len(TARGETS) - 1)
    return Target("gap", float(TARGETS[place]) * unit, minimum, place)


def first_hits(runs: Runs, *targets: Target) -> NDArray[np.uint32]:
    """Return (runs, targets, 2): the evaluations and the gradients until each, or else zeros."""
    places = [target.place for target in targets if target.place is not None]
    if len(places) == len(targets):
        return runs.hits.T[:, places].T
    assert runs.history
    entries = runs.history.entries
    values = entries.values
    hits = np.empty((len(runs), len(targets), 2), np.uint32, order="F")
    for k, (_, limit, base, place) in enumerate(targets):
        if place is None:
            hits[:, k] = entries.first_hits(values - base <= limit)
        else:
            hits[:, k] = runs.hits[:, place]
    return hits
