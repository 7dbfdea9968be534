"""The two-loop recursion of Nocedal (1980), in one pass over each run's pairs."""

from optsweep.core.arrays import LANES, Array, operand
from optsweep.kernels.compiling import inline, kernel
from optsweep.kernels.lanes import Reals, fma, reals, select
from optsweep.kernels.memory import common, load, new, store


@kernel
def _two_loop(g: Array, S: Array, Y: Array, rho: Array, scale: Array, oldest: int) -> Array:
    runs, pairs, m = common(S.shape, Y.shape, rho.shape, g.shape, scale.shape)
    if g.shape[1] != 1 or scale.shape[1:] != (1, 1) or oldest < 0:
        raise ValueError("g is one point, and scale one number, for each run")
    out, q = new((runs, 1, m)), new((LANES, 1, m))
    s, y, alphas = new((LANES, pairs, m)), new((LANES, pairs, m)), new((LANES, pairs, 1))
    for r in range(0, runs, LANES):
        for k in range(pairs):
            at = (oldest + k) % pairs
            used = load(rho, (r, at, 0)) != 0.0
            for j in range(m):
                store(s, (0, k, j), select(used, load(S, (r, at, j)), 0.0))
                store(y, (0, k, j), select(used, load(Y, (r, at, j)), 0.0))
        for j in range(m):
            store(q, (0, 0, j), load(g, (r, 0, j)))
        for k in range(pairs - 1, -1, -1):
            alpha = load(rho, (r, (oldest + k) % pairs, 0)) * _dot_row(s, k, q)
            store(alphas, (0, k, 0), alpha)
            _add_row(q, 0.0 - alpha, y, k)
        for j in range(m):
            store(q, (0, 0, j), load(scale, (r, 0, 0)) * load(q, (0, 0, j)))
        for k in range(pairs):
            beta = load(rho, (r, (oldest + k) % pairs, 0)) * _dot_row(y, k, q)
            _add_row(q, load(alphas, (0, k, 0)) - beta, s, k)
        for j in range(m):
            store(out, (r, 0, j), load(q, (0, 0, j)))
    return out


@inline
def _dot_row(rows: Array, k: int, q: Array) -> Reals:
    total = reals(0.0)
    for j in range(q.shape[2]):
        total = fma(load(rows, (0, k, j)), load(q, (0, 0, j)), total)
    return total


@inline
def _add_row(q: Array, factor: Reals, rows: Array, k: int) -> None:
    for j in range(q.shape[2]):
        store(q, (0, 0, j), fma(factor, load(rows, (0, k, j)), load(q, (0, 0, j))))


def bfgs_times(g: Array, S: Array, Y: Array, rho: Array, scale: Array, oldest: int) -> Array:
    """Return Hg, where H is scale·I after a BFGS update by each move S and change of gradient Y.

    The pairs lie in a ring that begins at `oldest`. ρ is 1/(s·y), or 0 for a pair to skip.
    """
    return _two_loop(operand(g), operand(S), operand(Y), operand(rho), operand(scale), oldest)
