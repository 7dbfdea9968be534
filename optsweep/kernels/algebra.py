"""What methods do most to their arrays, in one pass and without temporaries.

NumPy gives the same results to within rounding, and is as safe for a batch, but several times
slower. Arguments have shape (runs, points, m), or broadcast to it.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from optsweep.arrays import LANES, Array, empty, packed, unpacked
from optsweep.kernels.compiling import inline, kernel
from optsweep.kernels.elementary import exp
from optsweep.kernels.lanes import Reals, fma, load, reals, select, store


def operands(*arrays: ArrayLike) -> tuple[tuple[int, int, int], list[Array]]:
    """Pack arrays, and return the (points, m, runs) that they broadcast to."""
    runs = points = m = 1
    for array in arrays:
        if type(array) is np.ndarray and array.ndim == 3 and len(array) > runs:
            runs = len(array)
    parts = []
    for array in arrays:
        parts.append(part := packed(array, runs))
        rows, columns, _ = part.shape
        points, m = rows if points == 1 else points, columns if m == 1 else m
        if rows not in (1, points) or columns not in (1, m):
            raise ValueError(f"shapes do not match: {[np.shape(array) for array in arrays]}")
    return (points, m, runs), parts


@inline
def at(array: Array, p: int, j: int, r: int) -> Reals:
    """Load from an array whose first two axes may be broadcast."""
    return load(array, (p * (array.shape[0] > 1), j * (array.shape[1] > 1), r))


@kernel
def _add_scaled(out: Array, base: Array, factor: Array, x: Array) -> None:
    for p in range(out.shape[0]):
        for j in range(out.shape[1]):
            for r in range(0, out.shape[2], LANES):
                store(out, (p, j, r), fma(at(factor, p, j, r), at(x, p, j, r), at(base, p, j, r)))


def add_scaled(base: ArrayLike, factor: ArrayLike, x: ArrayLike) -> Array:
    """Return base + factor·x."""
    shape, parts = operands(base, factor, x)
    _add_scaled(out := empty(*shape), *parts)
    return unpacked(out)


@kernel
def _sum_points(out: Array, weights: Array, x: Array, points: int, scale: float) -> None:
    """Sum each consecutive group of `points` points into one row of `out`."""
    for group in range(out.shape[0]):
        # A few points at a time: their sum stays in a register, and they stay in the cache.
        first, last = group * points, (group + 1) * points
        for top in range(first, last, 4):
            for j in range(out.shape[1]):
                for r in range(0, out.shape[2], LANES):
                    total = load(out, (group, j, r)) if top > first else reals(0.0)
                    for p in range(top, min(top + 4, last)):
                        total = fma(at(weights, p, 0, r) * scale, at(x, p, j, r), total)
                    store(out, (group, j, r), total)


def _sums(weights: ArrayLike, x: Array, groups: int, average: bool) -> Array:
    (points, m, runs), (weights, x) = operands(weights, x)
    if weights.shape[1] != 1:
        raise ValueError("weights have shape (runs, points, 1)")
    scale = groups / points if average else 1.0
    _sum_points(out := empty(groups, m, runs), weights, x, points // groups, scale)
    return out


def mean(x: Array) -> Array:
    """Return the mean of each run's points, (runs, 1, m)."""
    return unpacked(_sums(1.0, x, groups=1, average=True))


def weighted_sum(weights: Array, x: Array) -> Array:
    """Return Σₖ wₖxₖ for each run, (runs, 1, m), from weights of shape (runs, points, 1)."""
    return unpacked(_sums(weights, x, groups=1, average=False))


def group_means(x: Array, groups: int) -> Array:
    """Replace each point by the mean of its group, the groups being equal and consecutive."""
    return unpacked(_sums(1.0, x, groups, average=True).repeat(x.shape[1] // groups, axis=0))


@kernel
def _mix(out: Array, matrix: Array, x: Array) -> None:
    for column in range(0, out.shape[1], LANES):
        for p in range(len(out)):
            total = reals(0.0)
            for q in range(len(x)):
                total = fma(matrix[p, q], load(x, (q, column)), total)
            store(out, (p, column), total)


def mix(matrix: ArrayLike, x: Array) -> Array:
    """Return ΩX for each run's points X, with one square matrix Ω for all."""
    (points, m, runs), (x,) = operands(x)
    omega = np.array(matrix, np.float64).reshape(points, points)
    _mix(out := empty(points, m * runs), omega, x.reshape(points, -1))
    return unpacked(out.reshape(points, m, runs))


@kernel
def _sum_coordinates(out: Array, a: Array, b: Array, m: int, difference: bool) -> None:
    for p in range(out.shape[0]):
        for r in range(0, out.shape[2], LANES):
            total = reals(0.0)
            for j in range(m):
                u, v = at(a, p, j, r), at(b, p, j, r)
                total = fma(u - v, u - v, total) if difference else fma(u, v, total)
            store(out, (p, 0, r), total)


def _over_coordinates(a: ArrayLike, b: ArrayLike, difference: bool) -> Array:
    (points, m, runs), (a, b) = operands(a, b)
    _sum_coordinates(out := empty(points, 1, runs), a, b, m, difference)
    return unpacked(out)


def dot(a: ArrayLike, b: ArrayLike) -> Array:
    """Return a·b for each point, (runs, points, 1)."""
    return _over_coordinates(a, b, difference=False)


def squared_distance(a: ArrayLike, b: ArrayLike) -> Array:
    """Return ‖a − b‖² for each point, (runs, points, 1)."""
    return _over_coordinates(a, b, difference=True)


@kernel
def _softmax(out: Array, logs: Array) -> None:
    for j in range(out.shape[1]):
        for r in range(0, out.shape[2], LANES):
            top, total = reals(-math.inf), reals(0.0)
            for p in range(len(out)):
                top = select(load(logs, (p, j, r)) > top, load(logs, (p, j, r)), top)
            for p in range(len(out)):
                below = load(logs, (p, j, r)) - top
                # Weights under 1e-300 become 0: subnormal numbers are slow on some CPUs.
                weight = select(below > -690.0, exp(select(below > -690.0, below, 0.0)), 0.0)
                store(out, (p, j, r), weight)
                total += weight
            share = 1.0 / total
            for p in range(len(out)):
                store(out, (p, j, r), load(out, (p, j, r)) * share)


def softmax(logs: Array) -> Array:
    """Turn log-weights of any size into weights that sum to 1 over each run's points.

    A point whose log-weight is NaN gets weight 0. If all do, the weights are NaN.
    """
    shape, (logs,) = operands(logs)
    _softmax(out := empty(*shape), logs)
    return unpacked(out)
