"""The loops behind the ledger and the recorder. `optsweep.engine.ledger` explains the arrays."""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from optsweep.core.arrays import LANES, Array, Mask
from optsweep.core.history import THINNING
from optsweep.kernels.compiling import inline, kernel, operation
from optsweep.kernels.lanes import absolute, fma, lane_bits, reals, select, sqrt
from optsweep.kernels.memory import load, new, put, store

Counts = NDArray[np.int64]

#: The columns of `latest`, after the two counts of a run's last improvement: the two counts up to
#: which another takes its place in the history, and the number of entries with it.
UNTIL, LENGTH = 2, 4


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
    latest: Array,
    history: Array,
) -> bool:
    """Add the `paid` points to column `kind` of `spent`, and note new bests among them.

    Return whether a lane arrived or became suspect.
    """
    points, masked, news = values.shape[1], paid.shape[1] > 1, False
    other = 1 - kind
    for r in range(0, len(rows), LANES):
        old, before = load(best, (r,)), load(spent, (r, kind))
        low, after, at_low, mark = old, before, before, reals(0.0)
        for p in range(points):
            counts, value = load(paid, (r, p, 0)), load(values, (r, p, 0))
            after, mark = after + select(counts, 1.0, 0.0), mark + select(counts, value, 0.0)
            lower = counts & (value < low)
            low, at_low = select(lower, value, low), select(lower, after, at_low)
        # Few lanes need more than that: those that met their goal or a value that is not finite,
        # and those whose history is due a new entry.
        improved, others = low < old, load(spent, (r, other))
        due = at_low > load(latest, (r, UNTIL + kind))
        due |= others > load(latest, (r, UNTIL + other))
        met = (low - minimum <= load(goal, (r,))) | (low - minimum <= stop_gap)
        notable = (mark * 0.0 != 0.0) | improved & (due | met)
        if best_x.shape[1]:
            notable |= improved
        store(best, (r,), select(notable, old, low))
        plain = load(best, (r,)) < old
        store(latest, (r, kind), select(plain, at_low, load(latest, (r, kind))))
        store(latest, (r, other), select(plain, others, load(latest, (r, other))))

        remaining = lane_bits(notable)
        while remaining:
            lane = r + trailing_zeros(remaining)
            remaining &= remaining - 1
            # In order, because a target costs what was spent up to the first point that meets it.
            cost, winner, k = spent[lane, kind], -1, reached[lane]
            for p in range(points):
                if not paid[lane, p * masked, 0]:
                    continue
                cost += 1
                value = values[lane, p, 0]
                if not math.isfinite(value):
                    suspect[lane] = news = True
                elif value < best[lane]:
                    _improve(latest, history, lane, rows[lane], best[lane], kind, cost, spent)
                    exact = value - minimum <= stop_gap < best[lane] - minimum
                    while value - minimum <= targets[k]:
                        hits[kind, k, rows[lane]] = cost
                        hits[other, k, rows[lane]] = spent[lane, other]
                        k, exact = k + 1, True
                    if exact:  # No later improvement may take this entry's place.
                        latest[lane, UNTIL] = -1
                    best[lane], winner = value, p
            reached[lane], goal[lane] = k, targets[k]
            if winner >= 0:
                for j in range(best_x.shape[1]):
                    best_x[lane, j] = x[lane, winner, j]
                if best[lane] - minimum <= stop_gap:
                    arrived[lane] = news = True
        store(spent, (r, kind), after)
    return news


@inline
def _improve(
    latest: Array,
    history: Array,
    lane: int,
    row: int,
    old_best: float,
    kind: int,
    cost: float,
    spent: Array,
) -> None:
    """Make an improvement the `latest` entry. Keep the one before, unless it cost about as much."""
    other = 1 - kind
    if cost > latest[lane, UNTIL + kind] or spent[lane, other] > latest[lane, UNTIL + other]:
        length = int(latest[lane, LENGTH])
        if length:
            put(history, (length - 1, row, 0), latest[lane, 0])
            put(history, (length - 1, row, 1), latest[lane, 1])
            put(history, (length - 1, row, 2), old_best)
        latest[lane, LENGTH] = length + 1
        latest[lane, UNTIL + kind] = THINNING * cost
        latest[lane, UNTIL + other] = THINNING * spent[lane, other]
    latest[lane, kind] = cost
    latest[lane, other] = spent[lane, other]


@kernel
def gather_history(
    latest: Array, best: Array, history: Array, counts: NDArray[np.uint32], excess: Array
) -> None:
    """Write the entries of the runs end to end, with their values less each run's best."""
    at = 0
    for row in range(len(latest)):
        length = int(latest[row, LENGTH])
        for k in range(length - 1):
            counts[at, 0], counts[at, 1] = history[k, row, 0], history[k, row, 1]
            excess[at] = history[k, row, 2] - best[row]
            at += 1
        if length:
            counts[at, 0], counts[at, 1] = latest[row, 0], latest[row, 1]
            excess[at] = 0.0
            at += 1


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
