"""Sorting each run's points, and moving them by their positions, which are held as reals."""

import math
from functools import lru_cache

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import ArrayLike, NDArray

from optsweep.core.arrays import LANES, Array, operand
from optsweep.kernels.compiling import inline, kernel, operation
from optsweep.kernels.lanes import lane_bits, reals, select
from optsweep.kernels.memory import common, gather, load, new, put, store, within


@lru_cache(maxsize=1024)
def _network(count: int) -> NDArray[np.int32]:
    """Return the pairs whose exchange sorts any list, so that lanes need no branches.

    It is Batcher's merge exchange (Knuth, The Art of Computer Programming, 5.2.2 M).
    """
    powers = [1 << k for k in reversed(range((count - 1).bit_length()))]
    pairs = [np.empty((0, 2), np.int32)]
    for p in powers:
        for distance, bit in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            first = np.flatnonzero(np.arange(count - distance) & p == bit)
            pairs.append(np.column_stack([first, first + distance]).astype(np.int32))
    return np.concatenate(pairs)


@inline
def _one_each(values: Array) -> tuple[int, int]:
    if values.shape[2] != 1:
        raise ValueError("values have shape (runs, points, 1)")
    return common(values.shape)[:2]


@kernel
def _sort(values: Array, network: NDArray[np.int32], invert: bool) -> Array:
    runs, points = _one_each(values)
    out, tile = new((runs, points, 1)), new((LANES, points, 2))
    for r in range(0, runs, LANES):
        for p in range(points):
            value = load(values, (r, p, 0))
            store(tile, (0, p, 0), select(value == value, value, math.inf))
            store(tile, (0, p, 1), reals(p))
        for k in range(len(network)):
            p, q = network[k, 0], network[k, 1]
            a, i = load(tile, (0, p, 0)), load(tile, (0, p, 1))
            b, j = load(tile, (0, q, 0)), load(tile, (0, q, 1))
            swap = (b < a) | (b == a) & (j < i)
            store(tile, (0, p, 0), select(swap, b, a))
            store(tile, (0, q, 0), select(swap, a, b))
            store(tile, (0, p, 1), select(swap, j, i))
            store(tile, (0, q, 1), select(swap, i, j))
        for p in range(points):
            if invert:
                for lane in range(LANES):
                    out[r + lane, int(tile[lane, p, 1]), 0] = p
            else:
                store(out, (r, p, 0), load(tile, (0, p, 1)))
    return out


def order(values: Array) -> Array:
    """Return the positions of each run's values, lowest first. NaN counts as infinity."""
    return _sort(operand(values), _network(values.shape[1]), False)


def ranks(values: Array) -> Array:
    """Return each value's place in that order, from 0."""
    return _sort(operand(values), _network(values.shape[1]), True)


@operation
def argmin(values: Array) -> Array:
    """Return the first position in that order, (runs, 1, 1)."""
    runs, points = _one_each(values)
    out = new((runs, 1, 1))
    for r in range(0, runs, LANES):
        least, winner = reals(math.inf), reals(0.0)
        for p in range(points):
            lower = load(values, (r, p, 0)) < least
            least, winner = select(lower, load(values, (r, p, 0)), least), select(lower, p, winner)
        store(out, (r, 0, 0), winner)
    return out


@kernel
def _pick(x: Array, positions: Array) -> Array:
    runs, count, m = shape = common(
        (len(positions), positions.shape[1], 1), (len(x), 1, x.shape[2])
    )
    if positions.shape[2] != 1:
        raise ValueError("positions have shape (runs, count, 1)")
    out = new(shape)
    for r in range(0, runs, LANES):
        for p in range(count):
            own = within(load(positions, (r, p, 0)), x, shape)
            for j in range(m):
                store(out, (r, p, j), gather(x, r, own, j))
    return out


def pick(x: Array, positions: ArrayLike) -> Array:
    """Return each run's points at its own `positions`, which have shape (runs, count, 1).

    This and `place` are quickest if each run's points lie together, as in an array of NumPy's.
    """
    return _pick(x, operand(positions))


@kernel
def _place(x: Array, positions: Array, points: Array) -> None:
    runs, count, m = points.shape
    if positions.shape != (runs, count, 1) or (len(x), x.shape[2]) != (runs, m) or runs % LANES:
        raise ValueError("place takes one position for each point, and points like those of x")
    for top in range(0, runs, LANES):
        for p in range(count):
            remaining = lane_bits(load(positions, (top, p, 0)) > -1.0)
            while remaining:
                r = top + trailing_zeros(remaining)
                remaining &= remaining - 1
                if not positions[r, p, 0] < x.shape[1]:
                    raise ValueError("a position lies outside the points")
                q = int(positions[r, p, 0])
                for j in range(m):
                    put(x, (r, q, j), points[r, p, j])


def place(x: Array, positions: ArrayLike, points: Array) -> None:
    """Write each run's points into `x` at its own `positions`, but for those that are −1."""
    if not x.flags.writeable:
        raise ValueError("place cannot write into this array")
    _place(x, operand(positions), operand(points))
