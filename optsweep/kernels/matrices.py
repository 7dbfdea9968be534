"""Each run's own matrix, (runs, m, m), with its points.

A group of lanes is first copied into tiles, since its numbers lie far apart in a large batch.
"""

import numpy as np
from numpy.typing import ArrayLike

from optsweep.core.arrays import LANES, Array, operand
from optsweep.kernels.compiling import inline, kernel, operation
from optsweep.kernels.lanes import Reals, fma, reals, sqrt
from optsweep.kernels.memory import common, load, new, store

Rows = tuple[int, int]


@inline
def _four_dots(u: Array, ik: Rows, v: Array, ab: Rows, length: int) -> tuple[Reals, ...]:
    """Two rows of each tile at a time halve the loads. At an odd end, one is done twice."""
    ia = ka = ib = kb = reals(0.0)
    for j in range(length):
        ui, uk = load(u, (0, ik[0], j)), load(u, (0, ik[1], j))
        va, vb = load(v, (0, ab[0], j)), load(v, (0, ab[1], j))
        ia, ka, ib, kb = fma(ui, va, ia), fma(uk, va, ka), fma(ui, vb, ib), fma(uk, vb, kb)
    return ia, ka, ib, kb


@kernel
def _transform(matrices: Array, x: Array, origin: Array, lower: bool) -> Array:
    runs, points, m = common(x.shape, origin.shape, (len(matrices), 1, matrices.shape[2]))
    out, q, pair = new((runs, points, m)), new((LANES, m, m)), new((LANES, 2, m))
    if matrices.shape[1:] != (m, m):
        raise ValueError("a matrix has shape (runs, m, m)")
    for r in range(0, runs, LANES):
        for i in range(m):
            for j in range(min(i + 2, m) if lower else m):
                store(q, (0, i, j), reals(0.0) if lower and j > i else load(matrices, (r, i, j)))
        for a in range(0, points, 2):
            b = min(a + 1, points - 1)
            for j in range(m):
                store(pair, (0, 0, j), load(x, (r, a, j)) - load(origin, (r, 0, j)))
                store(pair, (0, 1, j), load(x, (r, b, j)) - load(origin, (r, 0, j)))
            for i in range(0, m, 2):
                k = min(i + 1, m - 1)
                ia, ka, ib, kb = _four_dots(q, (i, k), pair, (0, 1), k + 1 if lower else m)
                store(out, (r, a, i), ia)
                store(out, (r, a, k), ka)
                store(out, (r, b, i), ib)
                store(out, (r, b, k), kb)
    return out


def transform(matrices: Array, x: Array, origin: ArrayLike = 0.0) -> Array:
    """Return Q(x − origin) for each point x."""
    return _transform(operand(matrices), operand(x), operand(origin), False)


def lower_times(matrices: Array, x: Array) -> Array:
    """Return Ax for each point x, where A is the lower triangle of the matrix."""
    return _transform(operand(matrices), operand(x), operand(0.0), True)


@operation
def outer_sum(weights: Array, x: Array) -> Array:
    """Return Σₖ wₖxₖxₖᵀ for each run."""
    runs, points, m = common(weights.shape, x.shape)
    out, plain, weighted = new((runs, m, m)), new((LANES, m, points)), new((LANES, m, points))
    for r in range(0, runs, LANES):
        for p in range(points):
            for j in range(m):
                store(plain, (0, j, p), load(x, (r, p, j)))
                store(weighted, (0, j, p), load(weights, (r, p, 0)) * load(x, (r, p, j)))
        for i in range(0, m, 2):
            for a in range(0, i + 1, 2):
                k, b = min(i + 1, m - 1), min(a + 1, m - 1)
                ia, ka, ib, kb = _four_dots(weighted, (i, k), plain, (a, b), points)
                for row, column, total in (i, a, ia), (i, b, ib), (k, a, ka), (k, b, kb):
                    store(out, (r, row, column), total)
                    store(out, (r, column, row), total)
    return out


@operation
def cholesky(matrices: Array) -> Array:
    """Return the lower triangular A with AAᵀ = C. It holds NaN unless C is positive definite."""
    runs, m, columns = common(matrices.shape)
    if m != columns:
        raise ValueError("a matrix has shape (runs, m, m)")
    out, a = new((runs, m, m)), new((LANES, m, m))
    for r in range(0, runs, LANES):
        for j in range(m):
            inverse = reals(0.0)
            for i in range(j, m):
                total = reals(0.0)
                for k in range(j):
                    total = fma(load(a, (0, i, k)), load(a, (0, j, k)), total)
                rest = load(matrices, (r, i, j)) - total
                if i == j:
                    inverse = 1.0 / sqrt(rest)
                store(a, (0, i, j), rest * inverse)
        for i in range(m):
            for j in range(m):
                store(out, (r, i, j), reals(0.0) if j > i else load(a, (0, i, j)))
    return out


@kernel
def _copy(out: Array, x: Array) -> None:
    """Copy in tiles, which suits any two layouts."""
    for top in range(0, len(x), LANES):
        for column in range(x.shape[1]):
            for r in range(top, top + LANES):
                out[r, column] = x[r, column]


def runs_slowest(x: Array) -> Array:
    """Copy a batch so that each run is contiguous, as BLAS needs."""
    _copy(out := np.empty((len(x), x[0].size)), operand(x).reshape(len(x), -1))
    return out.reshape(x.shape)


def runs_fastest(x: Array) -> Array:
    """Undo `runs_slowest`."""
    _copy(out := np.empty((x[0].size, len(x))).T, x.reshape(len(x), -1))
    return out.reshape(x.shape)
