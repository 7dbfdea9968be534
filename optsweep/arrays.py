"""How a batch of runs lies in memory.

Methods see arrays of shape (runs, points, m). In memory the runs are the fastest axis, so that a
vector instruction works on the same number of `LANES` different runs. Nothing is then ever summed
across lanes: a run's arithmetic is the same whatever shares its batch, in the kernels and in NumPy.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

#: Runs are computed in groups of this many: one AVX-512 register, or two of AVX2.
LANES = 8


def empty(*shape: int) -> Array:
    """Allocate an array that starts on a cache line, so that no vector straddles two."""
    size = 1
    for length in shape:
        size *= length
    memory = np.empty(size + LANES)
    start = -memory.ctypes.data // 8 % LANES
    return memory[start : start + size].reshape(shape)


def packed(array: ArrayLike, runs: int) -> Array:
    """View or copy what broadcasts to (runs, points, m) as a contiguous (points, m, runs)."""
    array = np.asarray(array, dtype=np.float64)
    if array.ndim != 3 or len(array) != runs:
        array = np.broadcast_to(array, (runs, *(1, 1, *array.shape)[-2:]))
    if runs % LANES:
        raise ValueError(f"an array has a row for each run of the batch, not {runs} rows")
    return np.ascontiguousarray(array.transpose(1, 2, 0))


def unpacked(array: Array) -> Array:
    """View a (points, m, runs) array as (runs, points, m)."""
    return array.transpose(2, 0, 1)


def take(array: NDArray[np.generic], runs: NDArray[np.intp]) -> Array:
    """Select runs, and keep them the fastest axis."""
    return np.moveaxis(np.take(np.moveaxis(array, 0, -1), runs, axis=-1), -1, 0)  # type: ignore[return-value]
