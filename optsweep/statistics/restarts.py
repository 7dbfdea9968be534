"""Simulated restarts (Hansen et al., 2016): runs drawn one after another until one succeeds."""

import numpy as np
from numpy.typing import NDArray

Costs = NDArray[np.float64]

#: The simulated runtimes for each target.
SAMPLES = 1000
#: Runs are independent, so the first successes and failures stand for the rest.
_KEPT = 1000
#: A longer series of failures is scaled up from this many. Their mean varies little by then.
_SUMMED = 32


class Restarts:
    """The runtimes of a cell's runs to one target, if each failure were followed by another run."""

    def __init__(self) -> None:
        self._runs = self._successes = 0
        self._hits = self._misses = np.empty(0)

    def add(self, runtimes: Costs, totals: Costs) -> None:
        """Take in what runs spent until the target, or 0 if they missed it, and in all."""
        reached = runtimes > 0
        self._runs += len(reached)
        self._successes += int(reached.sum())
        self._hits = np.append(self._hits, runtimes[reached][: _KEPT - len(self._hits)])
        self._misses = np.append(self._misses, totals[~reached][: _KEPT - len(self._misses)])

    def sample(self) -> Costs:
        """Return `SAMPLES` runtimes, the same each time, or none if no run reached the target."""
        if not self._successes:
            return self._hits
        rng = np.random.default_rng(0)
        shares = (np.arange(SAMPLES) + 0.5) / SAMPLES
        last = rng.permutation(np.quantile(self._hits, shares, method="inverted_cdf"))
        if self._successes == self._runs:
            return last
        failures = np.floor(np.log1p(-shares) / np.log1p(-self._successes / self._runs))
        summed = np.minimum(failures, _SUMMED).astype(int)
        wasted = np.bincount(
            np.repeat(np.arange(SAMPLES), summed), rng.choice(self._misses, summed.sum()), SAMPLES
        )
        return last + wasted * failures / np.maximum(summed, 1)
