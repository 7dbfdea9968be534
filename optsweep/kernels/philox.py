"""Random numbers from Philox4x32-10, and normal ones from those by Box and Muller's method.

Salmon, Moraes, Dror and Shaw, Parallel random numbers: as easy as 1, 2, 3 (2011). The key is the
seed, and the counter is (block, step, run, stream). A block gives four numbers of 32 bits each, so
no normal number lies beyond 6.8 deviations.
"""

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import LANES, Array
from optsweep.kernels.compiling import inline, kernel
from optsweep.kernels.elementary import log_of_normal, sincos_near
from optsweep.kernels.lanes import Reals, Words, fma, from_bits, sqrt, words
from optsweep.kernels.memory import common, load, new, store

_LOW = 0xFFFFFFFF
_TILE = 2048

Block = tuple[Words, Words, Words, Words]


@inline
def _round(c: Block, k0: int, k1: int, n: int) -> Block:
    first, second = (c[0] & _LOW) * 0xD2511F53, (c[2] & _LOW) * 0xCD9E8D57
    k0, k1 = k0 + n * 0x9E3779B9, k1 + n * 0xBB67AE85
    return (second >> 32) ^ (c[1] ^ k0), second, (first >> 32) ^ (c[3] ^ k1), first


@inline
def _five_rounds(c: Block, k0: int, k1: int, n: int) -> Block:
    # Written out, because LLVM finds a loop of these too large to unroll.
    c = _round(_round(c, k0, k1, n), k0, k1, n + 1)
    return _round(_round(_round(c, k0, k1, n + 2), k0, k1, n + 3), k0, k1, n + 4)


@inline
def philox(counter: Block, k0: int, k1: int) -> Block:
    """Encrypt a counter. Only the low 32 bits of each word count, in and out."""
    return _five_rounds(_five_rounds(counter, k0, k1, 0), k0, k1, 5)


@inline
def _unit(word: Words) -> Reals:
    """The middle of one of 2³² equal parts of (0, 1)."""
    return from_bits(word & _LOW | 0x413 << 52) - (2.0**20 - 2.0**-33)  # 2²⁰ + word/2³², less that


@kernel
def draw(
    normal: bool,
    key: tuple[int, int],
    runs: NDArray[np.uint64],
    step: int,
    stream: int,
    offset: Array,
    scale: Array,
    count: int,
    size: int,
) -> Array:
    """Return offset + scale·z with shape (runs, count, size), z standard normal or uniform.

    The low half of a word of `runs` is the run's index, and its high half is added to the step.
    """
    shape, numbers = (len(runs), count, size), count * size
    if common(shape, offset.shape, scale.shape) != shape:
        raise ValueError("the centre or the scale has more numbers than the draw")
    # A short loop for each stage lets the CPU overlap its turns. They share a tile in its cache.
    width = min(len(runs), _TILE // 16)
    height = _TILE // width // 4 * 4
    out, tile = new(shape), new((width, 1, height))
    for top in range(0, numbers, height):
        rows = min(height, numbers - top)
        for left in range(0, len(runs), width):
            lanes = range(0, min(width, len(runs) - left), LANES)
            for row in range(0, rows, 4):
                for r in lanes:
                    run = load(runs, (left + r,))
                    counter = words((top + row) // 4), step + (run >> 32), run, words(stream)
                    block = philox(counter, *key)
                    for k in range(4):
                        store(tile, (r, 0, row + k), _unit(block[k]))
            for row in range(0, rows * normal, 2):
                for r in lanes:
                    store(tile, (r, 0, row), -2.0 * log_of_normal(load(tile, (r, 0, row))))
            p, j = divmod(top, size)
            for row in range(0, rows, 2):
                q, k = (p, j + 1) if j + 1 < size else (p + 1, 0)
                for r in lanes:
                    a, b = load(tile, (r, 0, row)), load(tile, (r, 0, row + 1))
                    if normal:
                        radius, (sine, cosine) = sqrt(a), sincos_near(b - 0.5)
                        a, b = radius * cosine, radius * sine
                    first, second = (left + r, p, j), (left + r, q, k)
                    store(out, first, fma(load(scale, first), a, load(offset, first)))
                    if q < count:
                        store(out, second, fma(load(scale, second), b, load(offset, second)))
                p, j = (q, k + 1) if k + 1 < size else (q + 1, 0)
    return out
