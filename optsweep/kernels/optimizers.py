"""Adam's update in one pass."""

from optsweep.arrays import LANES, Array, operand
from optsweep.kernels.compiling import kernel
from optsweep.kernels.lanes import sqrt
from optsweep.kernels.memory import common, load, new, store

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


def adam(x: Array, lr: Array, direction: Array, moments: Array, t: int) -> Array:
    """Return x after step `t`, and update the moments: the first of all points, then the second."""
    return _adam(operand(x), operand(lr), operand(direction), moments, t)


@kernel
def _adam(x: Array, lr: Array, direction: Array, moments: Array, t: int) -> Array:
    runs, points, m = shape = common(x.shape, lr.shape, direction.shape)
    if moments.shape != (runs, 2 * points, m):
        raise ValueError("the direction has more points than x")
    unbias_first, unbias_second = 1 / (1 - BETA_1 ** (t + 1.0)), 1 / (1 - BETA_2 ** (t + 1.0))
    out = new(shape)
    for p in range(points):
        for j in range(m):
            for r in range(0, runs, LANES):
                at, further = (r, p, j), (r, points + p, j)
                rate, d = load(lr, at) * unbias_first, load(direction, at)
                mean = BETA_1 * load(moments, at) + (1 - BETA_1) * d
                power = BETA_2 * load(moments, further) + (1 - BETA_2) * (d * d)
                move = rate * mean / (sqrt(power * unbias_second) + EPSILON)
                store(out, at, load(x, at) - move)
                store(moments, at, mean)
                store(moments, further, power)
    return out
