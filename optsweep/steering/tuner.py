"""Choose settings in the unit cube, in rounds of many settings with a few runs each.

The first round is a Sobol sample. After each, a Gaussian process is fitted to the losses so far,
which averages out the noise of single runs. The next round is drawn about the settings that it
likes best, and screened by it. The last rounds race the favourites on more runs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from optsweep.core.arrays import Array
from optsweep.planning.combining import sobol
from optsweep.planning.questions.tuning import MOST_SETTINGS
from optsweep.spec.dimension import Dimension

#: The shares of the runs for the first round, and for the two races.
_FIRST, _RACES = 0.25, (0.08, 0.08)
#: The runs, over all problems, that a winner should have had in the races.
_DECISIVE = 20
#: Settings that differ only in real numbers share a batch, and so come in groups of this many.
_GROUP = 12
#: The share of a round that the next is drawn about, and how far: by its spread, and at least.
_ELITE, _SPREAD, _JITTER = 0.35, 0.9, 0.045
#: The chance that a draw takes any option afresh.
_SWITCH = 0.3
#: Each setting is the best of this many draws.
_SCREENED = 8
#: The model is fitted to this many of the latest settings.
_FITTED = 500


class Seen(NamedTuple):
    """For each setting so far: where it was, how it did, and when."""

    points: Array
    losses: Array
    rounds: Array


class Round(NamedTuple):
    settings: int
    runs: int
    race: bool = False


def schedule(runs: int, problems: int) -> list[Round]:
    """Return the rounds. If the races are too short to trust, a duel takes up to a quarter."""
    rounds = _rounds(runs)
    raced = sum(each.runs for each in rounds if each.race)
    duel = min(math.ceil(_DECISIVE / problems) - raced, runs // 8)
    if duel <= 0:
        return rounds
    return [*_rounds(runs - 2 * duel), Round(2, duel, race=True)]


def _rounds(runs: int) -> list[Round]:
    """Many settings with one run each do better than fewer with more."""
    each = -(-runs // MOST_SETTINGS)
    finalists = min(6, max(runs // 32, 4))
    races = [
        Round(count, max(int(share * runs / count), each), race=True)
        for count, share in zip((finalists, min(finalists, 3)), _RACES, strict=True)
    ]
    if runs < 256:
        races = races[:1]
    settings = (runs - sum(race.settings * race.runs for race in races)) // each
    later = min(max(round(math.sqrt(settings) / 3.4), 2), 10)
    size = int((1 - _FIRST) * settings / later)
    return [Round(settings - later * size, each), *[Round(size, each)] * later, *races]


class Tuner:
    def __init__(self, space: Sequence[Dimension], seed: int) -> None:
        self._options = np.array([len(each.options or ()) for each in space])
        self._shapes = np.array([each.shapes for each in space])
        self._seed = seed
        self._rng = np.random.default_rng(seed)

    def first(self, count: int) -> Array:
        points = sobol(count, len(self._shapes), self._seed)
        if self._shapes.any():
            shapes = sobol(self._groups(count), self._shapes.sum(), self._seed + 1)
            points[:, self._shapes] = shapes[np.arange(count) * len(shapes) // count]
        return self._centred(points)

    def next(self, seen: Seen, count: int) -> Array:
        model = _Model(self._options, seen)
        groups = self._groups(count)
        size = max(round(_ELITE * count), 4)
        # The model smooths away a narrow region that few have hit, so the best runs count too.
        rows = *np.argsort(model(seen.points))[:size], *np.argsort(seen.losses)[: size // 3]
        elite = seen.points[list(rows)]
        leaders = self._screened(model, elite, groups)
        if groups == count:
            return leaders
        sizes = np.bincount(np.arange(count) * groups // count)
        return np.vstack(
            [
                self._screened(model, elite, size, like)
                for size, like in zip(sizes, leaders, strict=True)
            ]
        )

    def favourites(self, seen: Seen, count: int) -> Array:
        """The model's best, its best of those tried, the centre of those, and some more."""
        model = _Model(self._options, seen)
        elite = seen.points[np.argsort(model(seen.points))[:16]]
        near = self._about(elite, 400)
        centre = np.where(self._options, elite[0], np.median(elite, axis=0))
        return np.vstack([near[model(near).argmin()], elite[0], centre, elite[2::2]])[:count]

    def _groups(self, count: int) -> int:
        if self._shapes.all() or not self._shapes.any():
            return count
        return min(max(count // _GROUP, 6), count)

    def _screened(
        self, model: "_Model", elite: Array, count: int, like: Array | None = None
    ) -> Array:
        """Each is the best of a few draws, which keeps them apart better than the best of all."""
        drawn = self._about(elite, count * _SCREENED)
        if like is not None:
            drawn[:, self._shapes] = like[self._shapes]
        best = model(drawn).reshape(count, _SCREENED).argmin(axis=1)
        return drawn.reshape(count, _SCREENED, -1)[np.arange(count), best]

    def _about(self, elite: Array, count: int) -> Array:
        rng = self._rng
        size, dimension = elite.shape
        spread = rng.normal(size=(count, size)) @ (elite - elite.mean(axis=0)) / math.sqrt(size)
        moved = elite[rng.integers(size, size=count)]
        moves = _SPREAD * spread + rng.normal(0, _JITTER, moved.shape)
        moved = moved + np.where(self._options, 0, moves)
        switched = (self._options > 0) & (rng.random((count, dimension)) < _SWITCH)
        return self._centred(np.where(switched, rng.random(moved.shape), moved.clip(0, 1)))

    def _centred(self, points: Array) -> Array:
        """Put each option in the middle of its stretch."""
        options = np.maximum(self._options, 1)
        middles = (np.floor(points * options) + 0.5) / options
        return np.where(self._options, middles, points).round(4)


class _Model:
    """The mean of a Gaussian process with a Matérn kernel, fitted to the latest and the best.

    Far from all of them, it expects what a random setting gave.
    """

    def __init__(self, options: Array, seen: Seen) -> None:
        kept = np.union1d(np.arange(len(seen.losses))[-_FITTED:], np.argsort(seen.losses)[:32])
        points, losses, rounds = (array[kept] for array in seen)
        self._options = options
        best = points[np.argsort(losses)[: max(len(points) // 5, 4)]]
        # What the good settings agree on must matter.
        self._weights = 1 / (best.std(axis=0) + 0.1)
        self._points = self._embedded(points)
        self._level = np.median(seen.losses[seen.rounds == seen.rounds[0]])
        self._length = 2 * math.sqrt(len(options))
        kernel = self._kernel(self._points) + 0.2 * np.eye(len(points))
        kernel += 0.3 * (rounds == rounds[:, None])  # A round's instances may be easy or hard.
        self._factors = cho_solve(cho_factor(kernel, check_finite=False), losses - self._level)

    def __call__(self, points: Array) -> Array:
        return self._level + self._kernel(self._embedded(points)) @ self._factors

    def _kernel(self, embedded: Array) -> Array:
        r = cdist(embedded, self._points) * (math.sqrt(3) / self._length)
        return (1 + r) * np.exp(-r)

    def _embedded(self, points: Array) -> Array:
        """Any two options are equally far apart."""
        parts = [
            1.2 * np.eye(count)[(column * count).astype(int)] if count else weight * column[:, None]
            for column, count, weight in zip(points.T, self._options, self._weights, strict=True)
        ]
        return np.hstack(parts)
