"""Multiplying each run's points by that run's own matrix."""

import numpy as np

from optsweep.core.arrays import LANES, Array, operand
from optsweep.kernels.compiling import kernel, operation
from optsweep.kernels.lanes import fma, reals
from optsweep.kernels.memory import common, load, new, store


@operation
def transform(matrices: Array, x: Array, origin: Array) -> Array:
    """Return Q(x − origin) for each point x, given (runs, m, m) matrices Q."""
    runs, points, m = common(x.shape, origin.shape, (len(matrices), 1, matrices.shape[2]))
    out, q, pair = new((runs, points, m)), new((LANES, m, m)), new((LANES, 2, m))
    for r in range(0, runs, LANES):
        for i in range(m):
            for j in range(m):
                store(q, (0, i, j), load(matrices, (r, i, j)))
        # Two points and two rows at a time halve the loads. At an odd end, one is done twice.
        for a in range(0, points, 2):
            b = min(a + 1, points - 1)
            for j in range(m):
                store(pair, (0, 0, j), load(x, (r, a, j)) - load(origin, (r, 0, j)))
                store(pair, (0, 1, j), load(x, (r, b, j)) - load(origin, (r, 0, j)))
            for i in range(0, m, 2):
                k = min(i + 1, m - 1)
                ai = ak = bi = bk = reals(0.0)
                for j in range(m):
                    xa, xb = load(pair, (0, 0, j)), load(pair, (0, 1, j))
                    qi, qk = load(q, (0, i, j)), load(q, (0, k, j))
                    ai, ak = fma(qi, xa, ai), fma(qk, xa, ak)
                    bi, bk = fma(qi, xb, bi), fma(qk, xb, bk)
                store(out, (r, a, i), ai)
                store(out, (r, a, k), ak)
                store(out, (r, b, i), bi)
                store(out, (r, b, k), bk)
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
