"""Weights from their logarithms, which may have any size."""

import math

from optsweep.core.arrays import LANES, Array
from optsweep.kernels.compiling import inline, operation
from optsweep.kernels.elementary import exp_of_moderate
from optsweep.kernels.lanes import Reals, fma, reals, select
from optsweep.kernels.memory import common, load, new, store


@inline
def weight_of(log: Reals) -> Reals:
    """exp of a number up to 0. NaN gives 0, and so do those that would be subnormal, and slow."""
    return select(log > -690.0, exp_of_moderate(select(log > -690.0, log, 0.0)), 0.0)


@operation
def softmax(logs: Array) -> Array:
    """Turn log-weights into weights that sum to 1 over each run's points.

    A point whose log-weight is NaN gets weight 0. If all do, the weights are NaN.
    """
    runs, points, m = common(logs.shape)
    out = new((runs, points, m))
    for j in range(m):
        for r in range(0, runs, LANES):
            top, total = reals(-math.inf), reals(0.0)
            for p in range(points):
                top = select(load(logs, (r, p, j)) > top, load(logs, (r, p, j)), top)
            for p in range(points):
                weight = weight_of(load(logs, (r, p, j)) - top)
                store(out, (r, p, j), weight)
                total += weight
            share = 1.0 / total
            for p in range(points):
                store(out, (r, p, j), load(out, (r, p, j)) * share)
    return out


@operation
def effective_size(factor: Array, x: Array) -> Array:
    """Return 1/Σwₖ² for the weights w = softmax(factor·x), without storing them."""
    runs, points, _ = common(factor.shape, x.shape)
    out = new((runs, 1, 1))
    for r in range(0, runs, LANES):
        scale, top = load(factor, (r, 0, 0)), reals(-math.inf)
        for p in range(points):
            top = select(scale * load(x, (r, p, 0)) > top, scale * load(x, (r, p, 0)), top)
        total = squares = reals(0.0)
        for p in range(points):
            weight = weight_of(scale * load(x, (r, p, 0)) - top)
            total, squares = total + weight, fma(weight, weight, squares)
        store(out, (r, 0, 0), total * total / squares)
    return out
