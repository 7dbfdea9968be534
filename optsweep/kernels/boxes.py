"""The passes that keep a function's argument in its box, and take it to the user's units."""

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import LANES, Array
from optsweep.kernels.compiling import inline, kernel
from optsweep.kernels.fusing import fused
from optsweep.kernels.lanes import Reals, fma, lane_bits, reals, select
from optsweep.kernels.memory import load, new, store


@inline
def _clipped(x: Reals, low: Reals, high: Reals) -> Reals:
    """NaN stays NaN."""
    return select(x < low, low, select(x > high, high, x))


clip = fused(np.clip)


@kernel
def confine(x: Array, shift: Array, low: float, high: float) -> tuple[Array, Array, bool]:
    """Return x − shift clipped to a cube, its squared distance from that, and whether any moved."""
    runs, points, m = x.shape
    inside, squares, moved = new(x.shape), new((runs, points, 1)), 0
    for p in range(points):
        for j in range(m):
            for r in range(0, runs, LANES):
                z = load(x, (r, p, j)) - load(shift, (r, 0, j))
                nearest = _clipped(z, reals(low), reals(high))
                store(inside, (r, p, j), nearest)
                total = load(squares, (r, p, 0)) if j else reals(0.0)
                store(squares, (r, p, 0), fma(z - nearest, z - nearest, total))
        for r in range(0, runs, LANES):
            moved |= lane_bits(load(squares, (r, p, 0)) > 0.0)
    return inside, squares, moved != 0


@fused
def push_back(gradient: Array, x: Array, shift: Array, inside: Array, margin: Array) -> Array:
    """Where a coordinate is outside by more than `margin`, drop a slope that leads further out."""
    beyond = x - shift - inside
    return np.where((abs(beyond) > margin) & (gradient * beyond < 0), 0, gradient)


@kernel
def stretch(u: Array, low: Array, high: Array) -> Array:
    """Map the unit cube onto a box, with a new coordinate for each range whose ends are equal.

    Rounding takes no point of the cube out of the box, and its faces land exactly on the box's.
    """
    runs, points, _ = u.shape
    out = new((runs, points, len(low)))
    for p in range(points):
        k = 0
        for j in range(len(low)):
            free, a, b = low[j] < high[j], reals(low[j]), reals(high[j])
            for r in range(0, runs, LANES):
                share = load(u, (r, p, k)) if free else reals(0.0)
                x = fma(share, b, (1.0 - share) * a)
                within = (share <= 1.0) & (0.0 <= share)  # noqa: SIM300 (Lanes have no >=.)
                store(out, (r, p, j), select(within, _clipped(x, a, b), x))
            k += free
    return out


@kernel
def unstretch(gradients: Array, free: NDArray[np.intp], ranges: Array) -> Array:
    """Return the gradients with respect to the cube that `stretch` maps."""
    runs, points, _ = gradients.shape
    out = new((runs, points, len(free)))
    for p in range(points):
        for k, j in enumerate(free):
            for r in range(0, runs, LANES):
                store(out, (r, p, k), ranges[j] * load(gradients, (r, p, j)))
    return out
