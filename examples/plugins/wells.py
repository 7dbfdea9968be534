"""Two functions: one takes a point at a time, the other many at once and has a gradient."""

import numpy as np

import optsweep


@optsweep.function(bounds=(-5, 5), m=2, minimum=0)
def himmelblau(x):
    """Four equal minima"""
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


@optsweep.function(bounds=(-10, 10), minimum=0, minimizer=0, vectorized=True, gradient=True)
def washboard(x, depth=3.0):
    """A cone under ripples"""
    radius = np.sqrt(1 + (x**2).sum(axis=-1))
    value = radius - 1 + depth * (np.sin(x) ** 2).sum(axis=-1)
    return value, x / radius[:, None] + depth * np.sin(2 * x)
