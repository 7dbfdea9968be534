"""A random rotation for each run."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.arrays import Array, packed, unpacked
from optsweep.engine.noise import Noise

#: From this dimension, BLAS on each run is quicker than a kernel across runs.
_BLAS_FROM = 48


class Rotations:
    """Matrices of shape (runs, m, m), applied to points of shape (runs, points, m)."""

    def __init__(self, matrices: Array) -> None:
        self._by_run = matrices.shape[1] >= _BLAS_FROM
        self.matrices = (
            np.ascontiguousarray(matrices)
            if self._by_run
            else unpacked(packed(matrices, len(matrices)))
        )

    @classmethod
    def random(cls, noise: Noise) -> Self:
        """Draw uniformly among rotations (Mezzadri, 2007)."""
        q, r = np.linalg.qr(noise.normal(count=noise.m))
        q *= np.sign(np.diagonal(r, axis1=1, axis2=2))[:, None, :]
        q[:, 0] *= np.linalg.slogdet(q).sign[:, None]
        return cls(q)

    def apply(self, x: Array) -> Array:
        return self._multiply(x, transposed=False)

    def undo(self, x: Array) -> Array:
        return self._multiply(x, transposed=True)

    def take(self, lanes: NDArray[np.intp]) -> Self:
        return type(self)(self.matrices[lanes])

    def _multiply(self, x: Array, transposed: bool) -> Array:
        if not self._by_run:
            return kernels.transform(self.matrices, x, transposed)
        right = self.matrices if transposed else self.matrices.mT
        return kernels.runs_fastest(kernels.runs_slowest(x) @ right)
