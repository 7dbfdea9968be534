"""How an outcome depends on each parameter, by forests of randomised trees.

The runs are split in two halves, and a forest that is fitted to one is judged on the other. So what
it has learned of mere noise counts for nothing.
"""

from typing import NamedTuple

import numpy as np

from optsweep.core.arrays import Array, Mask

_MOST_LEVELS = 24
_TREES = 40
_LEAVES = (1, 4, 12, 36)


class Effect(NamedTuple):
    """Of one parameter.

    Attributes:
        importance: the share of the explained variance that it has a part in.
        levels, profile: some of its values, and the outcome at each with the rest near their best.
        near: which of those lose at most a tenth of the way from the best setting to the worst,
            beyond what the two forests differ by.
    """

    importance: float
    levels: Array
    profile: Array
    near: Mask


class Analysis(NamedTuple):
    explained: float
    fitted: Array
    effects: list[Effect]


def analyse(settings: Array, ordered: list[bool], halves: Array, stands_out: bool) -> Analysis:
    """`halves` has two columns with each setting's mean loss, or NaN. Lower is better.

    Nothing is explained unless a test has found that some effect `stands_out` of the noise.
    """
    ranks = np.column_stack([np.unique(c, return_inverse=True)[1] for c in settings.T]).astype(
        float
    )
    leaf = min(_LEAVES, key=lambda leaf: _Forests(ranks, halves, leaf, 8).errors(ranks).mean())
    forests = _Forests(ranks, halves, leaf, _TREES)
    rng = np.random.default_rng(0)
    errors = forests.errors(ranks)
    plain = (halves.T[forests.known] - np.nanmean(halves)) ** 2
    gain = (plain - errors).mean()
    both = forests.predict(ranks)
    real = gain > 0 and stands_out

    best = np.argsort(both)[:, : max(len(ranks) // 20, 1)]
    effects = []
    for k, values in enumerate(map(np.unique, settings.T)):
        shuffled = np.tile(ranks, (max(1000 // len(ranks), 1), 1, 1))
        shuffled[..., k] = rng.permutation(shuffled[..., k].ravel()).reshape(len(shuffled), -1)
        # Shuffling a column adds twice the variance that it has a part in.
        share = (forests.errors(shuffled).mean() - errors.mean()) / (2 * gain) if real else 0

        count = _MOST_LEVELS if ordered[k] else len(values)
        places = np.unique(np.linspace(0, len(values) - 1, count).round().astype(int))
        points = np.tile(ranks[best], (len(places), 1, 1, 1))
        points[..., k] = places[:, None, None]
        # Each forest judges the other's best settings, since its own are partly luck.
        profiles = forests.predict(points).mean(axis=-1)[[1, 0], :, [0, 1]]
        profile = profiles.mean(axis=0)
        doubt = np.std(profiles[0] - profiles[1]) / 2
        if share < 0.01:  # Whatever shape it has is noise.
            profile = np.full_like(profile, profile.mean())
        near = profile <= profile.min() + (both.mean(axis=0).max() - profile.min()) / 10 + doubt
        if ordered[k]:
            stretch = np.cumsum(~near)
            near &= stretch == stretch[profile.argmin()]
        effects.append(Effect(float(np.clip(share, 0, 1)), values[places], profile, near & real))
    return Analysis(float(gain / plain.mean()) if real else 0, both.mean(axis=0), effects)


class _Forests:
    """One for each half."""

    def __init__(self, ranks: Array, halves: Array, leaf: int, trees: int) -> None:
        from sklearn.ensemble import ExtraTreesRegressor

        self._halves = halves.T
        self.known = ~np.isnan(halves.T)
        self._forests = [
            ExtraTreesRegressor(trees, min_samples_leaf=leaf, random_state=k).fit(
                ranks[rows], half[rows]
            )
            for k, (rows, half) in enumerate(zip(self.known, self._halves, strict=True))
        ]

    def predict(self, points: Array) -> Array:
        flat = points.reshape(-1, points.shape[-1])
        return np.array([each.predict(flat).reshape(points.shape[:-1]) for each in self._forests])

    def errors(self, points: Array) -> Array:
        """Return the squared errors of each on the other's half, for copies of all the settings."""
        predicted = self.predict(points)[::-1].reshape(2, -1, self.known.shape[1])
        return ((predicted - self._halves[:, None]) ** 2).mean(axis=1)[self.known]
