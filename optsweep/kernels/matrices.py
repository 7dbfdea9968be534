"""Multiplying each run's points by that run's own matrix."""

import numpy as np

from optsweep.arrays import LANES, Array, empty, packed, unpacked
from optsweep.kernels.compiling import kernel
from optsweep.kernels.lanes import fma, load, reals, store


@kernel
def _transform(out: Array, matrices: Array, x: Array, down: int, across: int) -> None:
    """Entry (i, j) of the matrices is in row i·down + j·across."""
    points, m, runs = x.shape
    for r in range(0, runs, LANES):
        # Two points and two rows at a time halve the loads. At an odd end, one is done twice.
        for p in range(0, points, 2):
            q = min(p + 1, points - 1)
            for i in range(0, m, 2):
                k = min(i + 1, m - 1)
                pi = pk = qi = qk = reals(0.0)
                for j in range(m):
                    xp, xq = load(x, (p, j, r)), load(x, (q, j, r))
                    row_i = load(matrices, (i * down + j * across, r))
                    row_k = load(matrices, (k * down + j * across, r))
                    pi, pk = fma(row_i, xp, pi), fma(row_k, xp, pk)
                    qi, qk = fma(row_i, xq, qi), fma(row_k, xq, qk)
                store(out, (p, i, r), pi)
                store(out, (p, k, r), pk)
                store(out, (q, i, r), qi)
                store(out, (q, k, r), qk)


def transform(matrices: Array, x: Array, transposed: bool) -> Array:
    """Return Qx, or Qᵀx, for each point x, given (runs, m, m) matrices Q."""
    runs, _, m = x.shape
    x, rows = packed(x, runs), packed(matrices, runs).reshape(m * m, runs)
    _transform(out := empty(*x.shape), rows, x, *((1, m) if transposed else (m, 1)))
    return unpacked(out)


@kernel
def _transpose(out: Array, x: Array) -> None:
    for top in range(0, x.shape[0], LANES):
        for left in range(0, x.shape[1], LANES):
            for i in range(top, min(top + LANES, x.shape[0])):
                for j in range(left, min(left + LANES, x.shape[1])):
                    out[j, i] = x[i, j]


def runs_slowest(x: Array) -> Array:
    """Copy a batch so that each run is contiguous, as BLAS needs."""
    _transpose(out := empty(len(x), x[0].size), packed(x, len(x)).reshape(-1, len(x)))
    return out.reshape(x.shape)


def runs_fastest(x: Array) -> Array:
    """Undo `runs_slowest`."""
    _transpose(out := empty(x[0].size, len(x)), np.ascontiguousarray(x).reshape(len(x), -1))
    return unpacked(out.reshape(*x.shape[1:], len(x)))
