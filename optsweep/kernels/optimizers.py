"""Adam's update in one pass."""

from optsweep.arrays import LANES, Array, empty, unpacked
from optsweep.kernels.algebra import at, operands
from optsweep.kernels.compiling import kernel
from optsweep.kernels.lanes import sqrt, store

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


@kernel
def _adam(
    out: Array, x: Array, lr: Array, direction: Array, first: Array, second: Array, t: int
) -> None:
    unbias_first, unbias_second = 1 / (1 - BETA_1 ** (t + 1.0)), 1 / (1 - BETA_2 ** (t + 1.0))
    for p in range(out.shape[0]):
        for r in range(0, out.shape[2], LANES):
            rate = at(lr, 0, 0, r) * unbias_first
            for j in range(out.shape[1]):
                d = at(direction, p, j, r)
                mean = BETA_1 * at(first, p, j, r) + (1 - BETA_1) * d
                power = BETA_2 * at(second, p, j, r) + (1 - BETA_2) * (d * d)
                move = rate * mean / (sqrt(power * unbias_second) + EPSILON)
                store(out, (p, j, r), at(x, p, j, r) - move)
                store(first, (p, j, r), mean)
                store(second, (p, j, r), power)


def adam(
    x: Array, lr: Array, direction: Array, first: Array, second: Array, t: int
) -> tuple[Array, Array, Array]:
    """Take step `t`. Return x and the two moments, which reuse the memory of the old ones."""
    shape, (x, lr, direction, first, second) = operands(x, lr, direction, first, second)
    if not shape == first.shape == second.shape:
        raise ValueError("the direction has more points than x")
    _adam(out := empty(*shape), x, lr, direction, first, second, t)
    return unpacked(out), unpacked(first), unpacked(second)
