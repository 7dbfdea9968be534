"""The limits of a user's function's default criterion, which depend on no units.

They are 1% of each range and a millionth of the spread, or less where that would pass a failure:
if other minima lie as near, or if steep walls or a penalty make up most of the spread.
"""

from collections.abc import Callable

import numpy as np

from optsweep.core.arrays import Array
from optsweep.core.box import Box
from optsweep.core.cell import Landscape

NEAR, LOW = 0.01, 1e-6
#: Of the rise within `NEAR` of the minimizer. On a round bowl this is never less than `LOW` gives.
_OF_THE_RISE = 0.01
#: Points along a ray shrink by a ratio that no period of the function keeps step with.
_RATIO, _POINTS, _ROUNDS = 0.72, 8, 3


def default_limits(
    landscape: Landscape, sampled: Array, values_at: Callable[[Array], Array]
) -> dict[str, float | None]:
    """Return `near` and `low`, given the values at the box's sample."""
    near, rises = NEAR, sampled - (landscape.minimum or 0)
    if landscape.minimizer is not None:
        near, rises = _basin(landscape, values_at)
    low = min(
        LOW * (landscape.spread or 0), _OF_THE_RISE * rises.min(where=rises > 0, initial=np.inf)
    )
    return {
        "near": None if landscape.minimizer is None else float(f"{near:.2g}"),
        "low": None if landscape.minimum is None else float(f"{low:.3g}"),
    }


def _basin(landscape: Landscape, values_at: Callable[[Array], Array]) -> tuple[float, Array]:
    """Return the share of the ranges over which f rises along four rays, and each one's rise."""
    box, centre = Box(landscape), np.full(landscape.m, landscape.minimizer)
    rays = np.zeros((4, landscape.m))
    rays[[0, 1], box.free[[0, -1]]] = 1, -1
    rays[2] = np.random.RandomState(0).uniform(-1, 1, landscape.m) * (box.ranges > 0)
    rays[2:] = np.outer([1, -1], rays[2] / abs(rays[2]).max())
    ends = centre + NEAR * rays * box.ranges
    moves = np.where((box.low <= ends) & (ends <= box.high), 1, -1) * rays * box.ranges

    shares, values = NEAR * _RATIO ** np.arange(_POINTS * _ROUNDS), np.empty((0, len(rays)))
    for some in np.split(shares, _ROUNDS):
        points = (centre + some[:, None, None] * moves).reshape(-1, landscape.m)
        values = np.vstack([values, values_at(points).reshape(_POINTS, -1)])
        falls = np.flatnonzero((np.diff(values, axis=0) > 1e-12 * abs(values[1:])).any(axis=1))
        edge = min(falls[-1] + 2, len(values) - 1) if len(falls) else 0
        if edge <= len(values) - _POINTS // 2:
            break
    # Each as if the ray had the length of an average offset within the cube.
    rises = (values[edge] - (landscape.minimum or 0)) / np.square(rays).sum(axis=1)
    return shares[edge], rises * max(landscape.free / 3, 1)
