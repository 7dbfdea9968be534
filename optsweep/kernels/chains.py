"""The decisions of Markov chains, without a branch. `lots` are uniform in (0, 1)."""

import math

from optsweep.arrays import LANES, Array, operand
from optsweep.kernels.compiling import kernel, operation
from optsweep.kernels.elementary import log_of_normal
from optsweep.kernels.lanes import select
from optsweep.kernels.memory import load, new, store


@operation
def metropolis(
    y: Array, f_y: Array, x: Array, f_x: Array, temperature: Array, lots: Array
) -> tuple[Array, Array]:
    """Accept each proposal y if its lot is below exp((f(x) − f(y))/T).

    Return the points and their values. The proposals may be overwritten.
    """
    runs, points, m = y.shape
    excess = new((runs, 1, 1))
    for p in range(points):
        for r in range(0, runs, LANES):
            at = r, p, 0
            bar = load(f_x, at) - load(temperature, at) * log_of_normal(load(lots, at))
            # A chain that starts where f is undefined wanders until it is not.
            store(excess, (r, 0, 0), select(bar < math.inf, load(f_y, at) - bar, -1.0))
        for r in range(0, runs, LANES):
            at, moves = (r, p, 0), load(excess, (r, 0, 0)) < 0.0
            store(f_y, at, select(moves, load(f_y, at), load(f_x, at)))
        for j in range(m):
            for r in range(0, runs, LANES):
                at, moves = (r, p, j), load(excess, (r, 0, 0)) < 0.0
                store(y, at, select(moves, load(y, at), load(x, at)))
    return y, f_y


@kernel
def _exchange(x: Array, values: Array, coldness: Array, lots: Array, first: int) -> None:
    runs, points, m = x.shape
    for p in range(first, points - 1, 2):
        for r in range(0, runs, LANES):
            a, b = load(values, (r, p, 0)), load(values, (r, p + 1, 0))
            gain = (load(coldness, (r, p, 0)) - load(coldness, (r, p + 1, 0))) * (a - b)
            swaps = log_of_normal(load(lots, (r, p // 2, 0))) < gain
            store(values, (r, p, 0), select(swaps, b, a))
            store(values, (r, p + 1, 0), select(swaps, a, b))
            for j in range(m):
                a, b = load(x, (r, p, j)), load(x, (r, p + 1, j))
                store(x, (r, p, j), select(swaps, b, a))
                store(x, (r, p + 1, j), select(swaps, a, b))


def exchange(
    x: Array, values: Array, coldness: Array, lots: Array, first: int
) -> tuple[Array, Array]:
    """For k = first, first + 2, …, swap chains k and k + 1 if lot k // 2 is below exp(Δ(1/T)·Δf).

    Return the points and their values, which may be overwritten.
    """
    x, values = operand(x), operand(values)
    _exchange(x, values, operand(coldness), operand(lots), first)
    return x, values
