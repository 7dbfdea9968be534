"""Passes over a grid in one or two coordinates, whose nodes are the points of a run, row by row.

What is given for each position of each coordinate has shape (runs, positions, m). The log-weight of
a node is factor·value, plus the `near` of its position in each coordinate.
"""

import math

from optsweep.core.arrays import LANES, Array
from optsweep.kernels.compiling import inline, operation
from optsweep.kernels.lanes import Reals, fma, reals, select
from optsweep.kernels.memory import load, new, store
from optsweep.kernels.weighing import weight_of


@operation
def nodes(axes: Array) -> Array:
    """Return every combination of the positions, (runs, positions**m, m)."""
    runs, rows, m = axes.shape
    out = new((runs, rows**m, m))
    columns = rows ** (m - 1)
    for r in range(0, runs, LANES):
        for i in range(rows):
            for k in range(columns):
                store(out, (r, i * columns + k, m - 1), load(axes, (r, k, m - 1)))
                store(out, (r, i * columns + k, 0), load(axes, (r, i, 0)))
    return out


@inline
def _log_weight(near: Array, factor: Array, values: Array, r: int, i: int, k: int) -> Reals:
    log = load(near, (r, i, 0))
    node = i
    if near.shape[2] > 1:
        log = log + load(near, (r, k, 1))
        node = i * near.shape[1] + k
    return fma(load(factor, (r, 0, 0)), load(values, (r, node, 0)), log)


@operation
def ridges(near: Array, factor: Array, values: Array) -> Array:
    """Return the largest log-weight at each position. NaN counts as −∞."""
    runs, rows, m = near.shape
    out = new((runs, rows, 2))
    columns = rows ** (m - 1)
    for r in range(0, runs, LANES):
        for i in range(rows):
            row = reals(-math.inf)
            for k in range(columns):
                log = _log_weight(near, factor, values, r, i, k)
                column = load(out, (r, k, 1)) if i else reals(-math.inf)
                row = select(log > row, log, row)
                store(out, (r, k, 1), select(log > column, log, column))
            store(out, (r, i, 0), row)
    return out[:, :, :m]


@operation
def marginals(near: Array, factor: Array, values: Array, peak: Array) -> tuple[Array, Array]:
    """Return the sum of exp(log-weight − peak) at each position, and the sum of all squares."""
    runs, rows, m = near.shape
    out = new((runs, rows, 2))
    squares = new((runs, 1, 1))
    columns = rows ** (m - 1)
    for r in range(0, runs, LANES):
        top = load(peak, (r, 0, 0))
        square = reals(0.0)
        for i in range(rows):
            row = reals(0.0)
            for k in range(columns):
                weight = weight_of(_log_weight(near, factor, values, r, i, k) - top)
                row = row + weight
                square = fma(weight, weight, square)
                store(out, (r, k, 1), load(out, (r, k, 1)) + weight if i else weight)
            store(out, (r, i, 0), row)
        store(squares, (r, 0, 0), square)
    return out[:, :, :m], squares
