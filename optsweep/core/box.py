"""A function's bounds, and the way between the user's coordinates and those of methods."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optsweep.core.arrays import Array
from optsweep.core.cell import Bounds, Landscape

#: The points that tell the scale of a function's values. Each call may be expensive.
SAMPLE = 15


class Box:
    """With unequal ranges, methods work on the unit cube of the coordinates that are not fixed.

    Attributes:
        low, high, ranges: (m,), in the user's units.
        free: the indices of the coordinates that methods see.
    """

    def __init__(self, landscape: Landscape) -> None:
        self.scaled = isinstance(landscape.bounds, list)
        self.low, self.high = np.full((landscape.m, 2), landscape.bounds).T.copy()
        self.ranges = self.high - self.low
        self.free = np.flatnonzero(self.ranges)

    def inward(self, x: ArrayLike) -> Array:
        """Return the user's points as methods see them."""
        return self.inward_move(np.subtract(x, self.low) if self.scaled else x)

    def inward_move(self, move: Any) -> Array:
        """Do the same for the difference of two points."""
        if not self.scaled:
            return np.asarray(move, np.float64)
        return (move * np.ones_like(self.ranges))[..., self.free] / self.ranges[self.free]

    def sample(self) -> Array:
        """Return a fixed Latin hypercube, (SAMPLE, m), in the user's units."""
        lots = np.random.RandomState(0).random_sample((2, len(self.low), SAMPLE))
        shares = (lots[0].argsort() + lots[1]).T / SAMPLE
        return np.clip(self.low + shares * self.ranges, self.low, self.high)


def spread_of(values: Array, minimum: float | None) -> float | None:
    """Return the median of a sample's values less the minimum, or else less the least of them."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return None
    lowest = min(finite.min(), math.inf if minimum is None else minimum)
    # On a plateau the median may be the least, and then any other size is a better scale than 0.
    sizes = np.median(finite) - lowest, finite.max() - lowest, abs(lowest)
    return next((float(f"{size:.3g}") for size in sizes if 0 < size < 1e300), None)


def stiffness(landscape: Landscape, spread: float | None) -> float:
    """Return the penalty on squared distance from the box: that of a bowl with this spread."""
    low, high = landscape.ends
    return 12 * (spread or 1) / (landscape.free * (high - low) ** 2)


def simplest(bounds: Bounds) -> Bounds:
    """Return one range in place of several that are the same."""
    return bounds[0] if isinstance(bounds, list) and len(set(bounds)) == 1 else bounds
