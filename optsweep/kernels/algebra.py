"""What methods do most to their arrays, in one pass and without temporaries.

NumPy gives the same results to within rounding, and is as safe for a batch, but several times
slower. Arguments have shape (runs, points, m), or broadcast to it.
"""

import numpy as np
from numpy.typing import ArrayLike

from optsweep.core.arrays import LANES, Array, operand
from optsweep.kernels.compiling import inline, kernel, operation
from optsweep.kernels.fusing import fused
from optsweep.kernels.lanes import fma, reals
from optsweep.kernels.memory import common, load, new, store


@fused
def add_scaled(base: Array, factor: Array, x: Array) -> Array:
    """Return base + factor·x."""
    return base + factor * x


@inline
def _sum_points(out: Array, weights: Array | None, x: Array, points: int, scale: float) -> None:
    """Sum each consecutive group of `points` points into one point of `out`."""
    runs, groups, m = out.shape
    for group in range(groups):
        # Four points at a time: their sum stays in a register, and they stay in the cache.
        first, last = group * points, (group + 1) * points
        for top in range(first, max(last, first + 1), 4):  # The sum of no points is 0.
            for j in range(m):
                for r in range(0, runs, LANES):
                    total = load(out, (r, group, j)) if top > first else reals(0.0)
                    for p in range(top, top + 4):
                        if p < last:
                            weight = reals(scale) if weights is None else load(weights, (r, p, j))
                            total = fma(weight, load(x, (r, p, j)), total)
                    store(out, (r, group, j), total)


@operation
def weighted_sum(weights: Array, x: Array) -> Array:
    """Return Σₖ wₖxₖ for each run, (runs, 1, m)."""
    runs, points, m = common(weights.shape, x.shape)
    out = new((runs, 1, m))
    _sum_points(out, weights, x, points, 1.0)
    return out


@operation
def running_sum(x: Array) -> Array:
    """Return for each point its sum with those before it."""
    runs, points, m = common(x.shape)
    out = new((runs, points, m))
    for p in range(points):
        for j in range(m):
            for r in range(0, runs, LANES):
                before = load(out, (r, p - 1, j)) if p else reals(0.0)
                store(out, (r, p, j), before + load(x, (r, p, j)))
    return out


@kernel
def _means(x: Array, groups: int) -> Array:
    runs, points, m = common(x.shape)
    if points < groups:
        raise ValueError("there are no points to take the mean of")
    out = new((runs, groups, m))
    _sum_points(out, None, x, points // groups, groups / points)
    return out


def mean(x: Array, groups: int = 1) -> Array:
    """Return the mean of each run's points, (runs, 1, m), or for each point that of its group.

    The groups are equal and consecutive.
    """
    means = _means(operand(x), groups)
    if groups == 1:
        return means
    return means.transpose(1, 2, 0).repeat(x.shape[1] // groups, axis=0).transpose(2, 0, 1)


@kernel
def _mix(matrix: Array, x: Array) -> Array:
    runs, points, m = x.shape
    out = new(x.shape)
    for j in range(m):
        for r in range(0, runs, LANES):
            for p in range(points):
                total = reals(0.0)
                for q in range(points):
                    total = fma(matrix[p, q], load(x, (r, q, j)), total)
                store(out, (r, p, j), total)
    return out


def mix(matrix: ArrayLike, x: Array) -> Array:
    """Return ΩX for each run's points X, with one square matrix Ω for all."""
    return _mix(np.array(matrix, np.float64).reshape(x.shape[1], x.shape[1]), operand(x))


@inline
def _sum_coordinates(out: Array, a: Array, b: Array, m: int, difference: bool) -> None:
    runs, points, _ = out.shape
    for p in range(points):
        for r in range(0, runs, LANES):
            total = reals(0.0)
            for j in range(m):
                u, v = load(a, (r, p, j)), load(b, (r, p, j))
                total = fma(u - v, u - v, total) if difference else fma(u, v, total)
            store(out, (r, p, 0), total)


@operation
def dot(a: Array, b: Array) -> Array:
    """Return a·b for each point, (runs, points, 1)."""
    runs, points, m = common(a.shape, b.shape)
    out = new((runs, points, 1))
    _sum_coordinates(out, a, b, m, False)
    return out


@operation
def squared_distance(a: Array, b: Array) -> Array:
    """Return ‖a − b‖² for each point, (runs, points, 1)."""
    runs, points, m = common(a.shape, b.shape)
    out = new((runs, points, 1))
    _sum_coordinates(out, a, b, m, True)
    return out
