"""The decisions of Markov chains, without a branch. `lots` are uniform in (0, 1)."""

import math

from optsweep.arrays import LANES, Array, empty, packed, unpacked
from optsweep.kernels.algebra import at
from optsweep.kernels.compiling import kernel
from optsweep.kernels.elementary import log_of_normal
from optsweep.kernels.lanes import load, select, store


@kernel
def _metropolis(
    y: Array, new: Array, x: Array, old: Array, temperature: Array, lots: Array, bars: Array
) -> None:
    for p in range(len(x)):
        for r in range(0, x.shape[2], LANES):
            luck = at(temperature, p, 0, r) * log_of_normal(load(lots, (p, 0, r)))
            store(bars, (r,), load(old, (p, 0, r)) - luck)
        for r in range(0, x.shape[2], LANES):
            bar, value = load(bars, (r,)), load(new, (p, 0, r))
            # A chain that starts where f is undefined wanders until it is not.
            moves = select(bar < math.inf, value - bar, -1.0) < 0.0
            store(new, (p, 0, r), select(moves, value, load(old, (p, 0, r))))
            for j in range(x.shape[1]):
                store(y, (p, j, r), select(moves, load(y, (p, j, r)), load(x, (p, j, r))))


def metropolis(
    proposed: tuple[Array, Array], current: tuple[Array, Array], temperature: Array, lots: Array
) -> tuple[Array, Array]:
    """Accept each proposal if its lot is below exp((f(x) − f(y))/T).

    Both pairs and the result are (points, values). The proposals may be overwritten.
    """
    runs = len(lots)
    y, new, x, old = (packed(array, runs) for array in (*proposed, *current))
    _metropolis(y, new, x, old, packed(temperature, runs), packed(lots, runs), empty(runs))
    return unpacked(y), unpacked(new)


@kernel
def _exchange(x: Array, values: Array, coldness: Array, lots: Array, first: int) -> None:
    for p in range(first, len(x) - 1, 2):
        for r in range(0, x.shape[2], LANES):
            a, b = load(values, (p, 0, r)), load(values, (p + 1, 0, r))
            gain = (load(coldness, (p, 0, r)) - load(coldness, (p + 1, 0, r))) * (a - b)
            swaps = log_of_normal(load(lots, (p // 2, 0, r))) < gain
            store(values, (p, 0, r), select(swaps, b, a))
            store(values, (p + 1, 0, r), select(swaps, a, b))
            for j in range(x.shape[1]):
                a, b = load(x, (p, j, r)), load(x, (p + 1, j, r))
                store(x, (p, j, r), select(swaps, b, a))
                store(x, (p + 1, j, r), select(swaps, a, b))


def exchange(
    current: tuple[Array, Array], coldness: Array, lots: Array, first: int
) -> tuple[Array, Array]:
    """For k = first, first + 2, …, swap chains k and k + 1 if lot k // 2 is below exp(Δ(1/T)·Δf).

    `current` and the result are (points, values), and `current` may be overwritten.
    """
    x, values, coldness, lots = (packed(array, len(lots)) for array in (*current, coldness, lots))
    _exchange(x, values, coldness, lots, first)
    return unpacked(x), unpacked(values)
