"""The loops behind the ledger and the recorder. `optsweep.engine.ledger` explains the arrays."""

import math

import numpy as np
from numpy.typing import NDArray

from optsweep.arrays import LANES, Array, packed
from optsweep.kernels.compiling import kernel
from optsweep.kernels.lanes import fma, load, reals, select, sqrt, store

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]


@kernel
def charge(
    points: int,
    where: Mask,
    kind: int,
    budget: int,
    rows: Counts,
    active: Mask,
    broke: Mask,
    spent: Counts,
) -> bool:
    """Add the points to column `kind` of `spent`, or with `where` (points, lanes) those marked.

    Return whether some lane could not pay.
    """
    news = False
    for lane in range(len(rows)):
        if active[lane]:
            row, count = rows[lane], 0 if len(where) else points
            for p in range(len(where)):
                count += where[p, lane] * (points // len(where))
            if spent[row, 0] + spent[row, 1] + count > budget:
                active[lane], broke[lane], news = False, True, True
            else:
                spent[row, kind] += count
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
    suspect: Mask,
    spent: Counts,
    best: Array,
    best_x: Array,
    reached: Counts,
    hits: NDArray[np.uint32],
    scratch: Array,
) -> bool:
    """Note new bests among the `paid` values. Return whether a lane arrived or became suspect."""
    points, masked, news = len(values), len(paid) > 1, False
    for r in range(0, len(rows), LANES):
        low, total = reals(math.inf), reals(0.0)
        for p in range(points):
            value = load(values, (p, 0, r))
            low, total = select(value < low, value, low), total + value
        store(scratch, (0, r), low)
        store(scratch, (1, r), total)

    for lane in range(len(rows)):
        row, low_value = rows[lane], scratch[0, lane]
        if not (active[lane] and (masked or paid[0, lane])):
            continue
        if not math.isfinite(scratch[1, lane]):
            for p in range(points):
                if paid[p * masked, lane] and not math.isfinite(values[p, 0, lane]):
                    suspect[lane] = news = True
        if not low_value < best[row]:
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
