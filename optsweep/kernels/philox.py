"""Random numbers from Philox4x32-10, and normal ones from those by Box and Muller's method.

Salmon, Moraes, Dror and Shaw, Parallel random numbers: as easy as 1, 2, 3 (2011). The key is the
seed, and the counter is (block, step, run, stream). A block gives four numbers of 32 bits each, so
no normal number lies beyond 6.8 deviations.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optsweep.arrays import LANES, Array, empty, packed, unpacked
from optsweep.kernels.compiling import inline, kernel
from optsweep.kernels.elementary import log_of_normal, sincos_near
from optsweep.kernels.lanes import Reals, Words, fma, from_bits, load, sqrt, store, words

_LOW = 0xFFFFFFFF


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
def _fill(
    out: Array,
    normal: bool,
    k0: int,
    k1: int,
    runs: NDArray[np.uint64],
    step: int,
    stream: int,
    offset: Array,
    scale: Array,
) -> None:
    """Fill `out`, (numbers, runs), repeating the rows of `offset` as often as needed."""
    # Short loops, one for each stage, let the CPU overlap their turns; a tile stays in its cache.
    tile = 4 * max(1, 256 // len(runs))
    repeated = 0
    for top in range(0, len(out), tile):
        bottom = min(top + tile, len(out))
        for row in range(top, bottom, 4):
            for r in range(0, len(runs), LANES):
                counter = words(row // 4), words(step), load(runs, (r,)), words(stream)
                block = philox(counter, k0, k1)
                for k in range(4):
                    store(out, (row + k, r), _unit(block[k]))
        if normal:
            for row in range(top, bottom, 2):
                for r in range(0, len(runs), LANES):
                    store(out, (row, r), sqrt(-2.0 * log_of_normal(load(out, (row, r)))))
        for row in range(top, bottom, 2):
            second = repeated + 1 if repeated + 1 < len(offset) else 0
            for r in range(0, len(runs), LANES):
                a, b = load(out, (row, r)), load(out, (row + 1, r))
                if normal:
                    sine, cosine = sincos_near(b - 0.5)
                    a, b = a * cosine, a * sine
                factor = load(scale, (0, 0, r))
                store(out, (row, r), fma(factor, a, load(offset, (repeated, r))))
                store(out, (row + 1, r), fma(factor, b, load(offset, (second, r))))
            repeated = second + 1 if second + 1 < len(offset) else 0


def draw(
    normal: bool,
    seed: int,
    runs: NDArray[np.uint64],
    step: int,
    stream: int,
    offset: ArrayLike,
    scale: ArrayLike,
    count: int,
    size: int,
) -> Array:
    """Return offset + scale·z with shape (runs, count, size), z standard normal or uniform."""
    lanes = len(runs)
    offset, scale = packed(offset, lanes), packed(scale, lanes)
    if scale.size != lanes:
        raise ValueError("the scale is one number for each run; multiply the draws for more")
    if offset.shape[:2] not in ((1, size), (1, 1)):
        offset = np.ascontiguousarray(np.broadcast_to(offset, (count, size, lanes)))
    out = empty(-(-count * size // 4) * 4, lanes)
    _fill(
        out, normal, seed & _LOW, seed >> 32, runs, step, stream, offset.reshape(-1, lanes), scale
    )
    return unpacked(out[: count * size].reshape(count, size, lanes))
