"""Whether the settings matter at all, by a permutation test.

If they do not, then the runs of one index on one problem could as well have come from each other's
settings. So the test keeps its level for any distribution of the losses, and any number of runs.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import Array

#: The runs as they are, and their shuffles. The least p-value is one in so many.
_ARRANGEMENTS = 800
#: Beyond this many runs, neighbours are summed into blocks, which are as exchangeable as they are.
_MOST_RUNS = 4096

Codes = NDArray[np.intp]


class Losses(NamedTuple):
    """Arrays with an entry for each run. `run` is its place in its cell, from 0."""

    setting: Codes
    problem: Codes
    run: Codes
    loss: Array


def effect_p_value(settings: Array, ordered: list[bool], losses: Losses) -> float:
    """Return the chance that shuffled runs show as strong an effect as these do.

    The effect is the strongest among several ways to group the settings, each measured against
    its own shuffles. So looking in many ways costs no correction.
    """
    from scipy import sparse

    totals = _shuffled_totals(losses, len(settings))
    runs = np.bincount(losses.setting, minlength=len(settings))
    strongest = np.full(_ARRANGEMENTS, -np.inf)
    for groups in _groupings(settings, ordered):
        members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
        sizes = np.maximum(members @ runs, 1)
        between = ((members @ totals) ** 2 / sizes[:, None]).sum(axis=0)
        if between.std() > 1e-9 * between.mean():
            strongest = np.maximum(strongest, (between - between.mean()) / between.std())
    return float(np.mean(strongest >= strongest[0] - 1e-6))  # Rounding must not break a tie.


def _shuffled_totals(losses: Losses, settings: int) -> Array:
    """Return each setting's summed loss above the mean, (settings, arrangements)."""
    length = -(-len(losses.loss) // _MOST_RUNS)
    starts = np.flatnonzero(losses.run % length == 0)
    sums = np.add.reduceat(losses.loss, starts)
    sizes = np.diff(starts, append=len(losses.loss))
    kinds = np.column_stack([losses.problem[starts], losses.run[starts], sizes])
    strata = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
    sums -= (np.bincount(strata, sums) / np.bincount(strata))[strata]

    order = np.argsort(strata, stable=True)
    owners = losses.setting[starts][order]
    rng = np.random.default_rng(0)
    totals = np.empty((settings, _ARRANGEMENTS))
    for arrangement in range(_ARRANGEMENTS):
        totals[:, arrangement] = np.bincount(owners, sums[order], settings)
        order = np.argsort(strata + rng.random(len(strata)))
    return totals


def _groupings(settings: Array, ordered: list[bool]) -> Iterator[Codes]:
    """Yield the group of each setting: each alone, by each parameter, and by each two."""
    ranks = [np.unique(column, return_inverse=True)[1] for column in settings.T]

    def parts(parameter: int, count: int) -> Any:
        own = ranks[parameter]
        return own * count // (own.max() + 1) if ordered[parameter] else own

    yield np.arange(len(settings))
    for parameter, count in itertools.product(range(len(ranks)), (2, 4, 8)):
        yield parts(parameter, count)
    for first, second in itertools.combinations(range(len(ranks)), 2):
        across, up = parts(first, 3), parts(second, 3)
        yield across * (up.max() + 1) + up
