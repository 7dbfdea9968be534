"""What a run leaves behind. Results are arrays with one row for each run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The gaps above the minimum whose first hit is recorded: 10^2, 10^1.8, …, 10^-8.
TARGETS = np.array([10 ** ((10 - k) / 5) for k in range(51)])

METRICS = np.dtype(
    [
        ("final_value", "<f8"),  # Of particles, the lowest. NaN if the run diverged.
        ("final_distance", "<f8"),  # Of particles, the nearest. NaN also if no minimizer is known.
        ("best_value", "<f8"),  # The lowest value that the method evaluated, else infinity.
        ("steps", "<u4"),
        ("evaluations", "<u4"),  # Function values asked for without a gradient.
        ("gradients", "<u4"),
        ("cpu_seconds", "<f4"),  # The run's share of its batch: the one field that varies.
        ("diverged", "?"),
    ]
)

#: The leading columns of a checkpoint. The kept coordinates of the position follow them.
CHECKPOINT = ("step", "evaluations", "gradients", "value", "best_value", "distance", "ess")


@dataclass(frozen=True)
class Runs:
    """Consecutive runs of one cell, from index `first`.

    Attributes:
        metrics: (runs,) records of `METRICS`.
        final_x: (runs, m).
        hits: (runs, 51, 2) uint32: the function and gradient evaluations spent when each of
            `TARGETS` was first reached. Both are 0 for a target that never was.
        trajectory: (runs, checkpoints, len(CHECKPOINT) + coordinates). A run that ends early
            has its end as its last checkpoint, and rows of NaN after it.
    """

    first: int
    metrics: NDArray[Any]
    final_x: NDArray[np.float64]
    hits: NDArray[np.uint32]
    trajectory: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.metrics)

    def part(self, rows: slice, first: int) -> "Runs":
        """Return some rows, as the runs from index `first`."""
        return Runs(
            first, self.metrics[rows], self.final_x[rows], self.hits[rows], self.trajectory[rows]
        )

    @staticmethod
    def joined(parts: Iterable["Runs"]) -> "Runs":
        """Put runs end to end, numbered from the first of them."""
        head, *rest = parts
        if not rest:
            return head
        fields = ("metrics", "final_x", "hits", "trajectory")
        arrays = [np.concatenate([getattr(p, name) for p in (head, *rest)]) for name in fields]
        return Runs(head.first, *arrays)
