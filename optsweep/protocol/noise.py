"""Random numbers that depend on a run's index, and never on its batch."""

from enum import IntEnum
from operator import index

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optsweep import kernels
from optsweep.core.arrays import Array, operand


class Purpose(IntEnum):
    """The first stream of each use. Later draws in the same step take the streams after it."""

    SHIFT = 0
    ROTATION = 1
    START = 2
    RECORDER = 2**4
    METHOD = 2**8
    FUNCTION = 2**31


class Noise:
    """Draws for a batch of runs, keyed by (seed, run index, step, purpose, draw in that step).

    A draw is identified by how many came before it in its step. So if a step draws only when some
    run needs to, it must do that after its other draws, or runs would depend on their batch.
    Asking for more points leaves the first ones as they were.
    """

    def __init__(self, seed: int, runs: NDArray[np.uint64], m: int, purpose: Purpose) -> None:
        self.runs = runs
        self.m = m
        self._key = (seed & 0xFFFFFFFF, seed >> 32)
        self._purpose = int(purpose)
        self.begin(0)

    def begin(self, step: int) -> None:
        """Go to the first draw of a step. Step 0 is the set-up, and step t + 1 follows state t."""
        self._step = step
        self._stream = self._purpose

    def normal(
        self, centre: ArrayLike = 0.0, sigma: ArrayLike = 1.0, *, count: int = 1, size: int = 0
    ) -> Array:
        """Draw (runs, count, size) numbers from N(centre, sigma²); `size` defaults to m.

        `centre` and `sigma` broadcast to the result.
        """
        return self._draw(True, centre, sigma, count, size)

    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, *, count: int = 1, size: int = 0
    ) -> Array:
        """Draw likewise between `low` and `high`."""
        return self._draw(False, low, np.subtract(high, low), count, size)

    def _draw(
        self, normal: bool, offset: ArrayLike, scale: ArrayLike, count: int, size: int
    ) -> Array:
        counter = self.runs, self._step, self._stream
        self._stream += 1
        shape = index(count), index(size) or self.m
        return kernels.draw(normal, self._key, *counter, operand(offset), operand(scale), *shape)
