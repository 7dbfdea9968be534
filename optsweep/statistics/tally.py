"""Judge runs by a criterion, and sum them into totals that add across batches."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.cell import Landscape
from optsweep.runs import TARGETS, Runs
from optsweep.spec.model import Success

#: The target of the ERT under a criterion that is not a gap.
DEFAULT_GAP = 1e-2


class Tally(NamedTuple):
    """Totals over runs. Tallies add field by field."""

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

    def plus(self, other: "Tally") -> "Tally":
        return Tally._make(a + b for a, b in zip(self, other, strict=True))


def target_index(success: Success) -> int:
    """Return which of `TARGETS` the ERT is for: the criterion's gap, or the next stricter."""
    gap = DEFAULT_GAP if success.gap is None else success.gap
    looser = np.count_nonzero(gap * (1 + 1e-12) < TARGETS)
    return min(int(looser), len(TARGETS) - 1)


def succeeded(metrics: NDArray[Any], success: Success, landscape: Landscape) -> NDArray[np.bool_]:
    """Judge each run where it ended. A diverged run fails, as does any comparison with NaN."""
    if success.distance is not None:
        met = metrics["final_distance"] <= success.distance
    elif success.gap is not None:
        met = final_gaps(metrics, landscape) <= success.gap
    else:
        met = metrics["final_value"] <= success.value
    return met & ~metrics["diverged"]


def final_gaps(metrics: NDArray[Any], landscape: Landscape) -> NDArray[np.float64]:
    """Return how far above the minimum each run ended: NaN if it diverged or none is known."""
    return metrics["final_value"] - (np.nan if landscape.minimum is None else landscape.minimum)


def spent(
    metrics: NDArray[Any], hits: NDArray[np.uint32]
) -> tuple[NDArray[np.bool_], NDArray[np.uint32], NDArray[np.uint32]]:
    """Return which runs reached a target, and the evaluations and gradients charged to each.

    `hits` is that target's (runs, 2) part of `Runs.hits`.
    """
    evaluations, gradients = hits.T
    reached = (evaluations | gradients) > 0
    return (
        reached,
        np.where(reached, evaluations, metrics["evaluations"]),
        np.where(reached, gradients, metrics["gradients"]),
    )


def tally(runs: Runs, success: Success, landscape: Landscape) -> Tally:
    """Sum the runs of one cell. Only `metrics` and `hits` are read."""
    return tally_of(runs.metrics, runs.hits[:, target_index(success)], success, landscape)


def tally_of(
    metrics: NDArray[Any], hits: NDArray[np.uint32], success: Success, landscape: Landscape
) -> Tally:
    """Sum runs, given their (runs, 2) hits of the criterion's target."""
    counts = (
        succeeded(metrics, success, landscape),
        metrics["diverged"],
        *spent(metrics, hits),
        metrics["steps"],
        metrics["evaluations"],
        metrics["gradients"],
    )
    totals = np.array(counts, dtype=np.int64).sum(axis=1).tolist()
    return Tally._make([len(metrics), *totals, float(metrics["cpu_seconds"].sum(dtype=float))])
