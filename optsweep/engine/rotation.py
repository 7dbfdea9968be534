"""A random rotation for each run."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optsweep import kernels
from optsweep.core.arrays import Array, operand
from optsweep.protocol.noise import Noise

#: From this dimension, BLAS on each run is quicker than a kernel across runs.
_BLAS_FROM = 48


class Rotations:
    """Matrices of shape (runs, m, m), applied to points of shape (runs, points, m)."""

    def __init__(self, matrices: Array) -> None:
        self._by_run = matrices.shape[1] >= _BLAS_FROM
        self.matrices = np.ascontiguousarray(matrices) if self._by_run else operand(matrices)

    @classmethod
    def random(cls, noise: Noise) -> Self:
        """Draw uniformly among rotations (Mezzadri, 2007)."""
        matrices = kernels.runs_slowest(noise.normal(count=noise.m))
        # NumPy makes several copies, which should fit the cache.
        together = 1 + 2**17 // noise.m**2
        for first in range(0, len(matrices), together):
            some = matrices[first : first + together]
            q, r = np.linalg.qr(some)
            signs = np.sign(np.diagonal(r, axis1=1, axis2=2))
            np.multiply(q, signs[:, None, :], out=some)
            # LAPACK's Q is a product of m − 1 reflections, which gives its determinant.
            some[:, 0] *= (-1) ** (noise.m - 1) * signs.prod(axis=1, keepdims=True)
        return cls(matrices)

    def apply(self, x: Array, origin: ArrayLike = 0.0) -> Array:
        """Return Q(x − origin)."""
        if self._by_run:
            return _product(kernels.add_scaled(x, -1.0, origin), self.matrices.mT)
        return kernels.transform(self.matrices, x, origin)

    def undo(self, x: Array) -> Array:
        """Return Qᵀx."""
        if self._by_run:
            return _product(x, self.matrices)
        return kernels.transform(self.matrices.mT, x, 0.0)

    def take(self, lanes: NDArray[np.intp]) -> Self:
        return type(self)(self.matrices[lanes])


def _product(x: Array, matrices: Array) -> Array:
    """With the points as columns, BLAS would round differently, and stored runs would change."""
    return kernels.runs_fastest(kernels.runs_slowest(x) @ matrices)
