"""What the forms of differential evolution share."""

from typing import Any

import numpy as np

from optsweep.protocol import Array, Noise, Problem, full, fused


def populate(x: Array, size: int, problem: Problem, noise: Noise) -> tuple[Array, Array]:
    """Return a population of the start and of random points, and its values."""
    X = noise.uniform(*problem.start, count=size)
    X[:, :1] = x
    return X.clip(problem.low, problem.high, out=X), problem.value(X)


def numbered(runs: int, points: int, m: int) -> Array:
    """Return 0, 1, 2, … along the points or the coordinates, whichever is not 1."""
    return full((runs, points, m), np.arange(points * m).reshape(points, m))


@fused
def _distinct(*draws: Array) -> tuple[Array, ...]:
    """Each draw counts among the positions that those before it left free, as in a Lehmer code."""
    counts = [np.floor(draw) for draw in draws]
    positions = []
    for k in range(1, len(counts)):
        position = counts[k]
        for earlier in reversed(counts[:k]):
            position = position + (position >= earlier)
        positions.append(position)
    return tuple(positions)


def others(noise: Noise, own: Array, *pools: Any) -> tuple[Array, ...]:
    """Draw for each member a position below each of `pools`, all distinct and none its `own`."""
    draws = (noise.uniform(0, n - 1 - k, count=own.shape[1], size=1) for k, n in enumerate(pools))
    return _distinct(own, *draws)


def binomial(U: Array, CR: Array, j: Array, first: Array) -> Array:
    """Whether coordinate j comes from the mutant. One, the `first`, always does."""
    return (U < CR) | (j == np.floor(first))


@fused
def select(k: Array, f_X: Array, f_Y: Array) -> tuple[Array, Array]:
    """Return the position k where Y is no worse than X, else −1, and the value that survives."""
    taken = (f_Y <= f_X) | ~np.isfinite(f_X)
    return np.where(taken, k, -1), np.where(taken, f_Y, f_X)
