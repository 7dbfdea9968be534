"""Measure the curvature of a user's function, which keeps default step sizes stable on it."""

from contextlib import suppress

import numpy as np

from optsweep import catalogue
from optsweep.core.arrays import Array
from optsweep.core.box import Box, stiffness
from optsweep.core.cell import Landscape
from optsweep.protocol.function import Function

#: The steps of the differences, as shares of each range.
_OF_GRADIENTS, _OF_VALUES = 1e-3, 1e-5
_POWER_ITERATIONS = 2


@np.errstate(all="ignore")
def curvature_of(landscape: Landscape) -> float:
    """Return twice the largest second derivative at the box's sample, as methods see it.

    A function may be straight at all those points. So this is at least four times the curvature of
    a bowl with its spread.
    """
    function = catalogue.function_of(landscape)
    box = Box(landscape)
    low, high = landscape.ends
    least = 8 * stiffness(landscape, landscape.spread)
    if not (function.has_gradient or landscape.finite_differences):
        return least

    def slopes(shares: Array) -> Array:
        """The gradients with respect to shares of the free ranges."""
        points = np.tile(box.low, (len(shares), 1))
        points[:, box.free] += shares * box.ranges[box.free]
        return (_gradients(function, landscape, points) * box.ranges)[:, box.free]

    shares = (box.sample() - box.low)[:, box.free] / box.ranges[box.free]
    shares = shares.clip(2 * _OF_GRADIENTS, 1 - 2 * _OF_GRADIENTS)
    there = slopes(shares)
    change = np.random.RandomState(0).standard_normal(shares.shape)
    for _ in range(_POWER_ITERATIONS):
        direction = np.nan_to_num(
            change / np.linalg.norm(change, axis=1, keepdims=True), posinf=0, neginf=0
        )
        change = (slopes(shares + _OF_GRADIENTS * direction) - there) / _OF_GRADIENTS
    sizes = np.linalg.norm(change, axis=1) / (high - low) ** 2
    largest = sizes.max(where=np.isfinite(sizes), initial=0)
    return max(float(f"{2 * largest:.3g}"), least)


def _gradients(function: Function, landscape: Landscape, points: Array) -> Array:
    """NaN if the code raises. A run that comes to such a point reports it."""
    with suppress(Exception, SystemExit):
        if function.has_gradient:
            return function.gradients(landscape, points)
        box = Box(landscape)
        gradients = np.zeros_like(points)
        for j in box.free:
            step = _OF_VALUES * box.ranges * (np.arange(landscape.m) == j)
            ahead, behind = (function.values(landscape, points + way) for way in (step, -step))
            gradients[:, j] = (ahead - behind) / (2 * step[j])
        return gradients
    return np.full_like(points, np.nan)
