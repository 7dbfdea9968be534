"""The function around a run's paths, for a picture."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from optsweep.core.arrays import Array
from optsweep.core.box import Box
from optsweep.core.cell import Cell
from optsweep.core.schema import Figure, Schema, listed
from optsweep.engine.instances import minimizer_of, read_at

#: Points along a side of the surface, unless that would take more than `SURFACE_NUMBERS`.
SIDE = 161
SURFACE_NUMBERS = 4_000_000
_PLUGIN_SECONDS = 6

#: The positions along each side, and the values at all their combinations.
Sample = tuple[Array, Array]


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


def survey(cell: Cell, index: int, paths: Array, end: Array) -> Surface:
    """Evaluate a run's instance over the square of its first two coordinates that holds `paths`."""
    landscape = cell.landscape
    minimizer = minimizer_of(landscape, cell.seed, index)
    box = Box(landscape)
    anchor = (
        np.where(np.isnan(end), box.low + box.ranges / 2, end) if minimizer is None else minimizer
    )
    window = _window(paths[..., :2], anchor[:2], box, landscape.walled)

    def sample(side: int) -> Sample:
        lines = np.linspace(*window, side).T
        points = np.tile(anchor, (side ** len(lines), 1))
        points[:, :2] = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, len(lines))
        with np.errstate(all="ignore"):
            values, outside = read_at(landscape, cell.seed, index, points)
        return lines, np.where(outside, np.nan, values)

    side = 1001 if landscape.m == 1 else min(SIDE, math.isqrt(SURFACE_NUMBERS // landscape.m))
    if landscape.from_plugin:
        lines, values = _within_time(sample, side, np.linspace(*window, 2).T)
    else:
        lines, values = sample(side)
    return Surface.model_construct(
        x=lines[0].tolist(),
        y=lines[1:].ravel().tolist(),
        values=listed(values.reshape(-1, lines.shape[1])),
        minimizer=None if minimizer is None else minimizer.tolist(),
        sliced=landscape.m > 2,
    )


def _within_time(sample: Callable[[int], Sample], most: int, corners: Array) -> Sample:
    """Refine a plug-in's surface while that is quick. If its code raises, make do with the last."""
    found = (corners, np.full(2 ** len(corners), np.nan))
    side = 3
    seconds = 0.0
    with suppress(Exception, SystemExit):
        while found[0].shape[1] < most and seconds < _PLUGIN_SECONDS:
            began = time.monotonic()
            found = sample(min(side, most))
            side = 2 * side - 1
            seconds = 2 ** len(corners) * (time.monotonic() - began)
    return found


def _window(paths: Array, anchor: Array, box: Box, walled: bool) -> tuple[Array, Array]:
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
