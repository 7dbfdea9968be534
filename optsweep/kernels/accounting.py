"""The loops behind the ledger and the recorder. `optsweep.engine.ledger` explains the arrays."""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from optsweep.core.arrays import LANES, Array, Mask
from optsweep.kernels.compiling import kernel, operation
from optsweep.kernels.lanes import absolute, fma, lane_bits, reals, select, sqrt
from optsweep.kernels.memory import load, new, put, store

Counts = NDArray[np.int64]


@kernel
def charge(
    x: Array,
    values: Array,
    paid: Mask,
    kind: int,
    minimum: float,
    stop_gap: float,
    targets: Array,
    rows: Counts,
    arrived: Mask,
    suspect: Mask,
    spent: Array,
    best: Array,
    best_x: Array,
    goal: Array,
    reached: Counts,
    hits: NDArray[np.uint32],
) -> bool:
    """Add the `paid` points to column `kind` of `spent`, and note new bests among them.

    Return whether a lane arrived or became suspect.
    """
    points, masked, news = values.shape[1], paid.shape[1] > 1, False
    for r in range(0, len(rows), LANES):
        old = load(best, (r,))
        low, count, mark = old, reals(0.0), reals(0.0)
        for p in range(points):
            counts, value = load(paid, (r, p, 0)), load(values, (r, p, 0))
            low = select(counts & (value < low), value, low)
            count, mark = count + select(counts, 1.0, 0.0), mark + select(counts, value, 0.0)
        # Few lanes need more than that: those that met their goal, or a value that is not finite.
        notable = (mark * 0.0 != 0.0) | (low < old) & (low - minimum <= load(goal, (r,)))
        if best_x.shape[1]:
            notable |= low < old
        store(best, (r,), select(notable, old, low))

        remaining = lane_bits(notable)
        while remaining:
            lane = r + trailing_zeros(remaining)
            remaining &= remaining - 1
            # In order, because a target costs what was spent up to the first point that meets it.
            cost, winner, k = spent[lane, kind], -1, reached[lane]
            for p in range(points):
                if paid[lane, p * masked, 0]:
                    cost += 1
                    if not math.isfinite(values[lane, p, 0]):
                        suspect[lane] = news = True
                    elif values[lane, p, 0] < best[lane]:
                        best[lane], winner = values[lane, p, 0], p
                        while best[lane] - minimum <= targets[k]:
                            hits[kind, k, rows[lane]] = cost
                            hits[1 - kind, k, rows[lane]] = spent[lane, 1 - kind]
                            k += 1
            reached[lane], goal[lane] = k, targets[k]
            if winner >= 0:
                for j in range(best_x.shape[1]):
                    best_x[lane, j] = x[lane, winner, j]
                if best[lane] - minimum <= stop_gap:
                    arrived[lane] = news = True
        store(spent, (r, kind), load(spent, (r, kind)) + count)
    return news


@kernel
def snapshot(
    out: Array,
    taken: Counts,
    counts: Array,
    rows: Counts,
    x: Array,
    values: Array,
    seen: Array,
    paid: Mask,
    kind: int,
    spent: Array,
    best: Array,
    best_seen: Array,
    best_seen_x: Array,
) -> None:
    """Before a call is charged, note how a run stands at each of the `counts` that it passes.

    `out` is by row and count: both kinds of evaluation, the best value, and the best point seen.
    """
    points, masked = values.shape[1], paid.shape[1] > 1
    for lane, row in enumerate(rows):
        before = spent[lane, 0] + spent[lane, 1]
        if before + points < counts[taken[row]]:
            continue
        cost, low, low_seen, winner = 0, best[lane], best_seen[lane], -1
        for p in range(points):
            if not paid[lane, p * masked, 0]:
                continue
            cost += 1
            if -math.inf < values[lane, p, 0] < low:
                low = values[lane, p, 0]
            if -math.inf < seen[lane, p, 0] < low_seen:
                low_seen, winner = seen[lane, p, 0], p
            k = taken[row]
            if before + cost == counts[k]:
                put(out, (row, k, kind), spent[lane, kind] + cost)
                put(out, (row, k, 1 - kind), spent[lane, 1 - kind])
                put(out, (row, k, 2), low)
                for j in range(x.shape[2]):
                    put(
                        out,
                        (row, k, 3 + j),
                        best_seen_x[lane, j] if winner < 0 else x[lane, winner, j],
                    )
                taken[row] += 1


@kernel
def observe(
    out: Array,
    rows: Counts,
    wanted: Mask,
    x: Array,
    values: Array,
    ranks: Array,
    optimum: Array,
    step: Array,
    spent: Array,
    best: Array,
    ess: Array,
) -> None:
    """Write a checkpoint of each wanted lane to its row of `out`.

    It is of the finite point that has the lowest of the `ranks`.
    """
    runs, points, m = x.shape
    tile = new((LANES, 1, 8))
    for r in range(0, runs, LANES):
        rank, value, distance, winner = reals(math.inf), reals(math.nan), reals(0.0), reals(0.0)
        for p in range(points):
            squared, mark = reals(0.0), load(values, (r, p, 0)) * 0.0
            for j in range(m):
                offset = load(x, (r, p, j)) - load(optimum, (r, 0, j))
                squared, mark = fma(offset, offset, squared), fma(load(x, (r, p, j)), 0.0, mark)
            # The mark is NaN for a point that is not finite in its value or in any coordinate.
            lower = load(ranks, (r, p, 0)) + mark < rank
            rank = select(lower, load(ranks, (r, p, 0)), rank)
            value = select(lower, load(values, (r, p, 0)), value)
            winner = select(lower, p, winner)
            distance = select(lower, squared, distance)
        columns = (  # As in `optsweep.runs.CHECKPOINT`.
            load(step, (r, 0, 0)),
            load(spent, (r, 0)),
            load(spent, (r, 1)),
            value,
            load(best, (r,)),
            select(rank < math.inf, sqrt(distance), math.nan),
            load(ess, (r, 0, 0)),
        )
        for k, column in enumerate((*columns, winner)):
            store(tile, (0, 0, k), column)
        for lane in range(LANES):
            if wanted[r + lane]:
                row, lowest = rows[r + lane], int(tile[lane, 0, len(columns)])
                for k in range(len(columns)):
                    out[row, k] = tile[lane, 0, k]
                for j in range(out.shape[1] - len(columns)):
                    out[row, len(columns) + j] = x[r + lane, lowest, j]


@operation
def nearest(x: Array, values: Array, optimum: Array, ranges: Array) -> Array:
    """Return (runs, 1, 4): the least value of each run's finite points, and their least distance.

    That is in the Euclidean norm, in the maximum norm, and in that with offsets divided by ranges.
    """
    runs, points, m = x.shape
    out = new((runs, 1, 4))
    for r in range(0, runs, LANES):
        for k in range(4):
            store(out, (r, 0, k), reals(math.nan))
        for p in range(points):
            squared = widest = share = reals(0.0)
            mark = load(values, (r, p, 0)) * 0.0
            for j in range(m):
                offset = absolute(load(x, (r, p, j)) - load(optimum, (r, 0, j)))
                squared, mark = fma(offset, offset, squared), fma(load(x, (r, p, j)), 0.0, mark)
                widest = select(offset <= widest, widest, offset)
                if ranges[0, 0, j]:
                    part = offset / ranges[0, 0, j]
                    share = select(part <= share, share, part)
            for k, found in enumerate((load(values, (r, p, 0)), sqrt(squared), widest, share)):
                least = load(out, (r, 0, k))
                store(out, (r, 0, k), select((mark != 0.0) | (least <= found), least, found))
    return out
