"""The function around a run's paths, for a picture."""

import math

import numpy as np
from numpy.typing import NDArray

from optsweep.core.box import Box
from optsweep.core.cell import Cell
from optsweep.core.schema import Figure, Schema, listed
from optsweep.engine.instances import minimizer_of, read_at

#: Points along a side of the surface, unless that would take more than `SURFACE_NUMBERS`.
SIDE = 161
SURFACE_NUMBERS = 4_000_000


class Surface(Schema):
    """The run's own instance of the function, around its paths.

    Above two dimensions it is the slice through the minimizer, or else through the run's end.
    """

    x: list[float]
    y: list[float]
    """Empty in one dimension."""
    values: list[list[Figure]]
    """A row for each `y`."""
    minimizer: list[float] | None
    sliced: bool


def survey(cell: Cell, index: int, paths: NDArray[np.float64], end: NDArray[np.float64]) -> Surface:
    """Evaluate a run's instance over the square of its first two coordinates that holds `paths`."""
    landscape = cell.landscape
    minimizer = minimizer_of(landscape, cell.seed, index)
    box = Box(landscape)
    anchor = (
        np.where(np.isnan(end), box.low + box.ranges / 2, end) if minimizer is None else minimizer
    )
    side = 1001 if landscape.m == 1 else min(SIDE, math.isqrt(SURFACE_NUMBERS // landscape.m))
    lines = np.linspace(*_window(paths[..., :2], anchor[:2], box, landscape.walled), side).T
    plane = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, len(lines))
    points = np.tile(anchor, (len(plane), 1))
    points[:, :2] = plane
    with np.errstate(all="ignore"):
        values, outside = read_at(landscape, cell.seed, index, points)
    values[outside] = np.nan
    return Surface.model_construct(
        x=lines[0].tolist(),
        y=lines[1:].ravel().tolist(),
        values=listed(values.reshape(-1, side)),
        minimizer=None if minimizer is None else minimizer.tolist(),
        sliced=landscape.m > 2,
    )


def _window(
    paths: NDArray[np.float64], anchor: NDArray[np.float64], box: Box, walled: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the corners of a window around the paths. It does not follow a point that escapes.

    Its sides are in the proportion of the box's, and if that is `walled`, it lies within it.
    """
    bounds = np.stack([box.low, box.high])[:, :2]
    fixed = box.ranges[:2] == 0
    width = np.where(fixed, 1, box.ranges[:2])
    known = np.vstack([paths[0], anchor])
    reach = known.min(axis=0) - width, known.max(axis=0) + width
    points = np.vstack([paths.reshape(-1, len(anchor)), anchor])
    points = points[((points >= reach[0]) & (points <= reach[1])).all(axis=1)]
    if len(anchor) == 1:
        points = np.vstack([points, bounds])
    low, high = points.min(axis=0), points.max(axis=0)
    half = max(0.55 * ((high - low) / width).max(), 0.05) * width
    corners = np.stack([(low + high) / 2 - half, (low + high) / 2 + half])
    start, end = np.where(walled & ~fixed, corners.clip(*bounds), corners)
    return start, end
