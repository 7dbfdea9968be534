"""The loops of the BBOB functions: COCO's generator of instances, and Gallagher's peaks."""

import math

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import LANES, Array
from optsweep.kernels.compiling import kernel
from optsweep.kernels.lanes import fma, reals, select
from optsweep.kernels.memory import load, new, store

_MODULUS = 2**31 - 1


@kernel
def shuffled_uniforms(seeds: NDArray[np.int64], count: int) -> Array:
    """Return (seeds, count) numbers of Park and Miller's generator with a shuffle of 32."""
    out, table = np.empty((len(seeds), count)), np.empty(32, np.int64)
    for row, state in enumerate(seeds):
        for k in range(39, -1, -1):
            state = table[k % 32] = 16807 * state % _MODULUS
        drawn = table[0]
        for column in range(count):
            state, k = 16807 * state % _MODULUS, drawn // (2**26 + 1)
            drawn, table[k] = table[k], state
            out[row, column] = drawn / _MODULUS
    return out


@kernel
def rotations_from(uniforms: Array, m: int) -> Array:
    """Turn each row of 2m² numbers into a rotation, by Box and Muller's and Gram-Schmidt's methods.

    Every rounding is COCO's, since the roughest functions magnify a last digit a million times.
    """
    out = np.empty((len(uniforms), m, m))
    for row, u in enumerate(uniforms):
        columns = out[row]
        for i, column in enumerate(columns):
            for k in range(m):
                radius = math.sqrt(-2 * math.log(u[i * m + k]))
                column[k] = radius * math.cos(2 * math.pi * u[(m + i) * m + k])
            for j in range(i + 1):
                product = 0.0
                for k in range(m):
                    product += column[k] * columns[j, k]
                for k in range(m):
                    rest = column[k] - product * columns[j, k]
                    column[k] = rest if j < i else column[k] / math.sqrt(product)
    return out.transpose(0, 2, 1)


@kernel
def lowest_bowl(x: Array, centres: Array, weights: Array, floors: Array) -> tuple[Array, Array]:
    """Return minₖ floorsₖ + Σⱼ weightsₖⱼ(xⱼ − centresₖⱼ)² at each point, and that k."""
    runs, points, m = x.shape
    values, winners = new((runs, points, 1)), new((runs, points, 1))
    for r in range(0, runs, LANES):
        for p in range(points):
            least, winner = load(x, (r, p, 0)) * 0.0 + math.inf, reals(0.0)
            for k in range(len(floors)):
                total = reals(floors[k])
                for j in range(m):
                    offset = load(x, (r, p, j)) - load(centres, (r, k, j))
                    total = fma(load(weights, (r, k, j)) * offset, offset, total)
                least, winner = (
                    select(total < least, total, least),
                    select(total < least, k, winner),
                )
            store(values, (r, p, 0), least)
            store(winners, (r, p, 0), winner)
    return values, winners
