"""Judge runs by a criterion, and sum them into totals that add across batches."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.core.cell import Cell, Landscape
from optsweep.core.criterion import Criterion
from optsweep.runs import DISTANCES, TARGETS, Runs

#: The target of the ERT under a criterion that has no gap.
DEFAULT_GAP = 1e-2


class Tally(NamedTuple):
    """Totals over runs."""

    runs: int = 0
    successes: int = 0
    diverged: int = 0
    #: Runs that reached the ERT's target.
    reached: int = 0
    #: Spent until the target was reached, or else until the run ended.
    runtime_evaluations: int = 0
    runtime_gradients: int = 0
    steps: int = 0
    evaluations: int = 0
    gradients: int = 0
    cpu_seconds: float = 0.0
    #: The lowest value that a run met, and the first run to do so.
    lowest: float | None = None
    lowest_run: int | None = None

    def plus(self, other: "Tally") -> "Tally":
        sums = (a + b for a, b in zip(self[:-2], other[:-2], strict=True))
        lower = min(self, other, key=lambda each: np.inf if each.lowest is None else each.lowest)
        return Tally._make([*sums, *lower[-2:]])


class Target(NamedTuple):
    """What a runtime is measured to: a `gap` or a `value`, and its place among a run's hits."""

    kind: str
    limit: float
    place: int

    def __str__(self) -> str:
        return f"{self.kind} ≤ {self.limit:.{3 if self.kind == 'gap' else 10}g}"


def target_of(criterion: Criterion, cell: Cell) -> Target | None:
    """Return the criterion's gap, or the next stricter that was recorded, or else its value."""
    if cell.landscape.minimum is None:
        recorded = cell.goal is not None and cell.goal == criterion.value
        return Target("value", cell.goal, 0) if recorded else None  # type: ignore[arg-type]
    unit = cell.landscape.unit
    gap = DEFAULT_GAP if criterion.gap is None else criterion.gap / unit
    place = min(int(np.count_nonzero(gap * (1 + 1e-12) < TARGETS)), len(TARGETS) - 1)
    return Target("gap", float(TARGETS[place]) * unit, place)


def succeeded(
    metrics: NDArray[Any], criterion: Criterion, landscape: Landscape
) -> NDArray[np.bool_]:
    """Judge each run where it ended. A diverged run fails, as does any comparison with NaN."""
    values = metrics["final_value" if criterion.judge == "result" else "lowest_value"]
    met = np.zeros(len(metrics), bool)
    if criterion.distance is not None:
        met |= metrics[DISTANCES[criterion.judge][criterion.norm]] <= criterion.distance
    if criterion.gap is not None:
        met |= values - landscape.minimum <= criterion.gap
    if criterion.value is not None:
        met |= values <= criterion.value
    return met & ~metrics["diverged"]


def below_minimum(total: Tally, cell: Cell) -> bool:
    """Whether a run went below a minimum that a user stated, by however little."""
    landscape = cell.landscape
    stated = landscape.slack is not None and total.lowest is not None
    return stated and total.lowest < landscape.minimum  # type: ignore[operator]


def contradicts(value: float | None, criterion: Criterion, cell: Cell) -> bool:
    """Whether a value lies so far below a user's stated minimum that this must be wrong."""
    landscape = cell.landscape
    if value is None or landscape.minimum is None or landscape.slack is None:
        return False
    arithmetic = 1e-11 * abs(landscape.minimum) + 1e-6 * (landscape.low or 0)
    by_gap = criterion.limits.keys() == {"gap"} and not criterion.default
    rounding = 0 if by_gap else landscape.slack + 1e-3 * (landscape.low or 0)
    return value < landscape.minimum - max(criterion.gap or 0, rounding, arithmetic)


def final_gaps(metrics: NDArray[Any], landscape: Landscape) -> NDArray[np.float64]:
    """Return how far above the minimum each run ended: NaN if it diverged or none is known."""
    return metrics["final_value"] - (np.nan if landscape.minimum is None else landscape.minimum)


def spent(
    runs: Runs, target: Target | None
) -> tuple[NDArray[np.bool_], NDArray[np.uint32], NDArray[np.uint32]]:
    """Return which runs reached a target, and the evaluations and gradients charged to each."""
    hits = np.zeros((len(runs), 2), np.uint32) if target is None else runs.hits[:, target.place]
    evaluations, gradients = hits.T
    reached = (evaluations | gradients) > 0
    return (
        reached,
        np.where(reached, evaluations, runs.metrics["evaluations"]),
        np.where(reached, gradients, runs.metrics["gradients"]),
    )


def tally(runs: Runs, criterion: Criterion, cell: Cell) -> Tally:
    """Sum the runs of one cell. Without their `hits`, none counts as having reached the target."""
    metrics = runs.metrics
    counts = (
        succeeded(metrics, criterion, cell.landscape),
        metrics["diverged"],
        *spent(runs, target_of(criterion, cell) if runs.hits.size else None),
        metrics["steps"],
        metrics["evaluations"],
        metrics["gradients"],
    )
    totals = np.array(counts, dtype=np.int64).sum(axis=1).tolist()
    values = np.fmin(
        metrics["best_value"], np.fmin(metrics["final_value"], metrics["lowest_value"])
    )
    run = int(values.argmin())
    lowest = (float(values[run]), runs.first + run) if np.isfinite(values[run]) else (None, None)
    return Tally._make(
        [len(runs), *totals, float(metrics["cpu_seconds"].sum(dtype=float)), *lowest]
    )
