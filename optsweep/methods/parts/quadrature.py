"""The integrals behind the free energy, on an even grid that moves to fit the integrand."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optsweep.protocol import Array, Mask, kernels

#: Where the integrand is below e^−DEPTH of its peak, it is left out.
DEPTH = 16.0
#: An integrand that this many grids do not enclose is taken to have no integral.
_GRIDS = 24
#: The most nodes in each coordinate of the first look around w. It is odd, so w is one of them.
_GLANCE = 31


class Integral(NamedTuple):
    """F, ⟨x⟩, and the effective number of nodes behind them."""

    free_energy: Array
    mean: Array
    ess: Array


def integrate(
    f: Callable[[Array, Mask], Array],
    w: Array,
    T: Array,
    beta: Array,
    nodes: int,
    minimum: float | None,
) -> Integral:
    """Integrate N(x; w, T·I) e^(−βf(x)) for each run.

    `f` takes points, and marks for the runs whose values are needed.
    """
    from optsweep.methods.parts import grids  # Naming a method must not load Numba.

    # With an odd number, a grid that closes in on one node keeps it, and so keeps the peak.
    if nodes % 2 == 0:
        nodes -= 1
    pending = np.ones((len(w), 1, 1), bool)

    def sample(low: Array, width: Array, count: int) -> tuple[Array, tuple[Array, Array, Array]]:
        """A grid's positions, and the terms of the integrand's logarithm on it."""
        axes = kernels.add_scaled(low, width, np.linspace(0, 1, count)[:, None])
        offsets = kernels.add_scaled(axes, -1.0, w)
        near = kernels.add_scaled(0.0, -0.5 / T, offsets * offsets)
        return axes, (near, -beta, f(grids.nodes(axes), pending))

    def around(gain: Array | float) -> tuple[Array, Array]:
        reach = np.sqrt(2 * T * (gain + DEPTH + 2))
        return w - reach, np.zeros_like(w) + 2 * reach

    low, width = around(0.0)
    if minimum is not None:
        # Beyond this reach, not even the minimum of f could come near a point that has been seen.
        _, terms = sample(low, width, min(nodes, _GLANCE))
        seen = _peak(grids.ridges(*terms))
        low, width = around(np.where(np.isfinite(seen), np.fmax(-seen - beta * minimum, 0), 0))

    result = Integral(*(np.full_like(like, np.nan) for like in (T, w, T)))
    for _ in range(_GRIDS):
        axes, terms = sample(low, width, nodes)
        ridges = grids.ridges(*terms)
        peak = _peak(ridges)
        fits, start, end = _next_grid(ridges > peak - DEPTH)
        if (pending & fits).any():
            marginals, squares = grids.marginals(*terms, peak)
            total = kernels.weighted_sum(1.0, marginals[..., :1])
            volume = (width / (nodes - 1) / np.sqrt(2 * np.pi * T)).prod(axis=2, keepdims=True)
            mean = kernels.weighted_sum(marginals, axes) / total
            found = -np.log(total * volume) - peak, mean, total**2 / squares
            for part, value in zip(result, found, strict=True):
                np.copyto(part, value, where=pending & fits)
        pending = pending & ~fits & np.isfinite(peak)
        if not pending.any():
            break
        low = low + start * width
        width = (end - start) * width
    return result


def _peak(ridges: Array) -> Array:
    return ridges[..., :1].max(axis=1, keepdims=True)


def _next_grid(marked: Mask) -> tuple[Mask, Array, Array]:
    """Whether a grid from 0 to 1 fits its marked positions, and else where to start and end.

    A side that they touch moves out by the grid's width. Only if they touch none does the grid
    close in on them: along a curved valley, doing both at once would go round in circles.
    """
    spaces = marked.shape[1] - 1
    below, above = (side.argmax(axis=1, keepdims=True) for side in (marked, marked[:, ::-1]))
    enclosed = ((below > 0) & (above > 0)).all(axis=2, keepdims=True)
    filled = (below + above - 2 <= spaces / 2).all(axis=2, keepdims=True)
    margin = min(1 + spaces // 40, 8)  # A coarse grid misses the thin ends of a valley.
    start, short = (
        np.where(enclosed, (gap - margin) / spaces, -1.0 * (gap == 0)) for gap in (below, above)
    )
    return enclosed & filled, start, 1 - short
