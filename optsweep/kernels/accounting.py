"""The loops behind the ledger and the recorder. `optsweep.engine.ledger` explains the arrays."""

import math

import numpy as np
from numpy.typing import NDArray

from optsweep.arrays import LANES, Array, packed
from optsweep.kernels.compiling import kernel
from optsweep.kernels.lanes import any_lane, fma, load, reals, select, sqrt, store, to_bits, words

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]


@kernel
def charge(
    counts: Counts, kind: int, budget: int, rows: Counts, active: Mask, broke: Mask, spent: Counts
) -> bool:
    """Add `counts` to column `kind` of `spent`. Return whether some lane could not pay."""
    news = False
    for lane in range(len(rows)):
        if active[lane]:
            row = rows[lane]
            if spent[row, 0] + spent[row, 1] + counts[lane] > budget:
                active[lane], broke[lane], news = False, True, True
            else:
                spent[row, kind] += counts[lane]
    return news


@kernel
def track(
    x: Array,
    values: Array,
    paid: Mask,
    kind: int,
    minimum: float,
    stop_gap: float,
    targets: Array,
    rows: Counts,
    active: Mask,
    arrived: Mask,
    spent: Counts,
    best: Array,
    best_x: Array,
    reached: Counts,
    hits: NDArray[np.uint32],
    lowest: Array,
) -> bool:
    """Note new bests among the `paid` values. Return whether some lane came within `stop_gap`."""
    points, masked, news = len(values), len(paid) > 1, False
    for r in range(0, len(rows), LANES):
        low = reals(math.inf)
        for p in range(points):
            low = select(load(values, (p, 0, r)) < low, load(values, (p, 0, r)), low)
        store(lowest, (r,), low)

    for lane in range(len(rows)):
        row, low_value = rows[lane], lowest[lane]
        if not (active[lane] and low_value < best[row] and (masked or paid[0, lane])):
            continue
        hit = reached[row] < len(targets) and low_value - minimum <= targets[reached[row]]
        if not (hit or masked or best_x.shape[1] or low_value == -math.inf):
            best[row] = low_value
            continue

        # Go through the points in order: a target is reached at the cost of the first that does.
        cost, winner = spent[row, kind], -1
        for p in range(points):
            cost -= paid[p * masked, lane]
        for p in range(points):
            cost += paid[p * masked, lane]
            if paid[p * masked, lane] and -math.inf < values[p, 0, lane] < best[row]:
                best[row], winner = values[p, 0, lane], p
                while reached[row] < len(targets) and best[row] - minimum <= targets[reached[row]]:
                    hits[kind, reached[row], row] = cost
                    hits[1 - kind, reached[row], row] = spent[row, 1 - kind]
                    reached[row] += 1
        if winner >= 0:
            for j in range(best_x.shape[1]):
                best_x[row, j] = x[winner, j, lane]
        if best[row] - minimum <= stop_gap:
            active[lane], arrived[lane], news = False, True, True
    return news


@kernel
def _all_finite(x: Array, active: Mask, marks: Array) -> bool:
    # x − x is 0, all of whose bits are clear, unless x is infinite or NaN.
    bits, flat = words(0), x.reshape(-1)
    for k in range(0, len(flat), LANES):
        bits |= to_bits(load(flat, (k,)) - load(flat, (k,)))
    if not any_lane(bits != 0):
        return True
    for r in range(0, len(active), LANES):
        mark = reals(0.0)
        for p in range(x.shape[0]):
            for j in range(x.shape[1]):
                mark = fma(load(x, (p, j, r)), 0.0, mark)
        store(marks, (r,), mark)
    for lane in range(len(active)):  # noqa: SIM110
        if active[lane] and marks[lane] != 0:
            return False
    return True


def all_finite(x: Array, active: Mask) -> bool:
    """Whether every coordinate of every active run is finite."""
    return _all_finite(packed(x, len(active)), active, np.empty(len(active)))


@kernel
def _summarize(out: Array, x: Array, values: Array, optimum: Array) -> None:
    for r in range(0, x.shape[2], LANES):
        value, distance, winner = reals(math.inf), reals(math.inf), reals(0.0)
        for p in range(len(x)):
            squared, mark = reals(0.0), load(values, (p, 0, r)) * 0.0
            for j in range(x.shape[1]):
                offset = load(x, (p, j, r)) - load(optimum, (0, j, r))
                squared, mark = fma(offset, offset, squared), fma(load(x, (p, j, r)), 0.0, mark)
            # The mark is NaN for a point that is not finite in its value or in any coordinate.
            lower = load(values, (p, 0, r)) + mark < value
            value = select(lower, load(values, (p, 0, r)), value)
            winner = select(lower, p, winner)
            distance = select(squared + mark < distance, squared, distance)
        store(out, (0, r), select(value < math.inf, value, math.nan))
        store(out, (1, r), select(distance < math.inf, sqrt(distance), math.nan))
        store(out, (2, r), winner)


def summarize(x: Array, values: Array, optimum: Array) -> tuple[Array, Array, Array]:
    """Of each run's finite points, return the least value and distance, and the lowest point."""
    runs = len(x)
    out = np.empty((3, runs))
    _summarize(out, packed(x, runs), packed(values, runs), packed(optimum, runs))
    return out[0], out[1], x[np.arange(runs), out[2].astype(np.intp)]
