"""Where a success rate crosses a level along an axis, and how that grows with another.

The interval assumes no shape of the curve. Its ends are the nearest values at which an exact test
puts the rate on one side of the level and on the other. A fitted curve only places the estimate
between them.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from optsweep.core.arrays import Array, Mask
from optsweep.spec.tune_and_threshold import DOUBT

Status = Literal["found", "wide", "not monotone", "never reached", "always reached", "unclear"]


class Crossing(NamedTuple):
    status: Status
    value: float | None = None
    low: float | None = None
    high: float | None = None
    rising: bool | None = None


class Rates:
    """Successes at some rising values, set against a level.

    Attributes:
        below, above: the chance of so few, and of so many, successes if the rate were the level.
        sides: −1 or 1 where the rate is surely below or above the level, and else 0.
        flips: the neighbours, among those that are sure, that differ.
    """

    def __init__(self, counts: Sequence[tuple[float, int, int]], level: float) -> None:
        from scipy.special import bdtr

        self.values, runs, successes = np.array(sorted(counts), float).reshape(-1, 3).T
        self.runs = runs.astype(int)
        self.successes = successes.astype(int)
        self.level = level
        self.below = bdtr(self.successes, self.runs, level)
        self.above = bdtr(self.runs - self.successes, self.runs, 1 - level)
        self.sides = (self.above <= DOUBT).astype(int) - (self.below <= DOUBT)
        sure = itertools.pairwise(np.flatnonzero(self.sides).tolist())
        self.flips = [(a, b) for a, b in sure if self.sides[a] != self.sides[b]]

    def shares(self, values: Array) -> Array:
        """Return how far along the first flip's interval these lie, by ratio if possible."""
        ends = self.values[list(self.flips[0])]
        scale = (lambda x: np.log(np.abs(x))) if ends.prod() > 0 else np.asarray
        return (scale(values) - scale(ends[0])) / np.diff(scale(ends))

    def fit(self) -> tuple[float, float]:
        """Return the place and the slope, in `shares`, of a logistic curve through the first flip.

        They are medians of a posterior, which unlike a best fit exist when all or no runs succeed.
        """
        rows = slice(self.flips[0][0], self.flips[0][1] + 1)
        places = np.linspace(0, 1, 201)
        slopes = np.geomspace(0.05, 100, 34)
        offsets = self.shares(self.values[rows]) - places[:, None, None]
        odds = self.odds(offsets * slopes[:, None])
        fits = (self.successes[rows] * odds - self.runs[rows] * np.logaddexp(0, odds)).sum(axis=2)
        weights = np.exp(fits - fits.max())
        place, slope = (
            weights.sum(axis).cumsum().searchsorted(weights.sum() / 2) for axis in (1, 0)
        )
        return places[place], slopes[slope]

    def odds(self, rise: Array) -> Array:
        """The log odds of success, this far past the first crossing."""
        return math.log(self.level / (1 - self.level)) + self.sides[self.flips[0][1]] * rise

    def crossing(self, precision: float, whole: bool) -> Crossing:
        """Return the first. A `whole` value is the nearest that reaches the level."""
        if not self.flips:
            return self._without_crossing()
        low, high = self.values[list(self.flips[0])]
        rising = self.sides[self.flips[0][1]] > 0
        place = self.fit()[0]
        value = low * (high / low) ** place if low * high > 0 else low + place * (high - low)
        if whole:
            value = max(math.ceil(value - 1e-9), low + 1) if rising else min(value // 1, high - 1)
        status: Status = "found" if is_narrow(low, high, precision, whole) else "wide"
        status = "not monotone" if self.flips[1:] else status
        return Crossing(status, float(value), float(low), float(high), bool(rising))

    def _without_crossing(self) -> Crossing:
        if self.sides.size and self.sides.all():
            return Crossing("never reached" if self.sides[0] < 0 else "always reached")
        unsure = np.flatnonzero(self.sides == 0)
        if not self.sides.any():
            return Crossing("unclear")
        before, after = self.values[: unsure[0]][-1:], self.values[unsure[-1] + 1 :][:1]
        return Crossing("unclear", None, *(next(iter(v.tolist()), None) for v in (before, after)))


def is_narrow(low: Array, high: Array, precision: float, whole: bool) -> Mask:
    return (high - low <= precision * abs(high + low)) | (whole & (high - low <= 1))


class PowerLaw(NamedTuple):
    """`factor · x^exponent`, with a 95% interval of the exponent."""

    factor: float
    exponent: float
    low: float
    high: float


def power_law(xs: Array, values: Array, lows: Array, highs: Array) -> PowerLaw:
    """Fit three or more logarithms by least squares.

    The interval is from their scatter about the line, or from their own intervals if that is wider.
    """
    from scipy.special import stdtrit

    x, y = np.log(xs), np.log(values)
    exponent, offset = np.polyfit(x, y, 1)
    leverage = (x - x.mean()) / ((x - x.mean()) ** 2).sum()
    scatter = np.linalg.norm(y - exponent * x - offset) / math.sqrt(len(x) - 2)
    half = max(
        stdtrit(len(x) - 2, 0.975) * scatter * np.linalg.norm(leverage),
        np.linalg.norm(leverage * np.log(highs / lows) / 2),
    )
    return PowerLaw(math.exp(offset), *map(float, (exponent, exponent - half, exponent + half)))
