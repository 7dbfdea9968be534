"""The random parts of BBOB's instances, drawn exactly as COCO draws them."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optsweep import kernels
from optsweep.core.arrays import Array


class Draws:
    """Of one function in m dimensions, with a row for each instance.

    Attributes:
        i: 0 for the first coordinate, rising evenly to 1 for the last.
        R, Q: rotations, (instances, m, m).
    """

    def __init__(self, number: int, m: int, instances: NDArray[np.int64]) -> None:
        self.number = number
        self.m = m
        self.i = np.arange(m) / (m - 1)
        self.seeds = {4: 3, 18: 17}.get(number, number) + 10_000 * instances

    def uniform(self, count: int, offsets: ArrayLike = 0) -> Array:
        """Return (instances, offsets, count) numbers, for each offset of the instance's seed."""
        seeds = np.add.outer(self.seeds, offsets).ravel()
        return kernels.shuffled_uniforms(seeds, count).reshape(len(self.seeds), -1, count)

    def _rotation(self, offset: int) -> Array:
        return kernels.rotations_from(self.uniform(2 * self.m**2, offset)[:, 0], self.m)

    @cached_property
    def R(self) -> Array:
        return self._rotation(1_000_000)

    @cached_property
    def Q(self) -> Array:
        return self._rotation(0)

    def scaling(self, condition: float) -> Array:
        """Return the diagonal matrix Λ."""
        return np.diag(condition ** (self.i / 2))

    def skew(self, condition: float) -> Array:
        """Return RΛQ."""
        return self.R @ self.scaling(condition) @ self.Q

    @property
    def stretch(self) -> float:
        """The factor on Rosenbrock's argument."""
        return max(1, self.m**0.5 / 8)

    def peaks(self, count: int) -> Array:
        """Return where Gallagher's peaks lie, (instances, count, m). The first is the highest."""
        half = 5 if count == 101 else 4.9
        places = 2 * half * self.uniform(count * self.m).reshape(-1, count, self.m) - half
        places[:, 0] *= 0.8
        return places

    @cached_property
    def optimum(self) -> Array:
        """Return (instances, 1, m). Of the slope, that is the corner at which it turns level."""
        offset = 1_000_000 if self.number == 12 else 0
        usual = 8 * np.floor(1e4 * self.uniform(self.m, offset)) / 1e4 - 4
        usual[usual == 0] = -1e-5
        match self.number:
            case 4:
                usual[..., ::2] = abs(usual[..., ::2])
            case 5:
                return 5 * np.sign(usual)
            case 8:
                return 0.75 * usual
            case 9 | 19:
                return self.Q.sum(axis=1, keepdims=True) / (2 * self.stretch)
            case 20:
                return np.where(self.uniform(self.m) < 0.5, -0.5, 0.5) * 4.2096874637
            case 21 | 22:
                return self.peaks(101 if self.number == 21 else 21)[:, :1]
            case 24:  # The signs of normal numbers.
                return np.sign(np.cos(2 * np.pi * self.uniform(2 * self.m)[..., self.m :])) * 1.25
        return usual
