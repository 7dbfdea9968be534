"""How a batch of runs lies in memory.

Methods see arrays of shape (runs, points, m). In memory the runs are the fastest axis, so that a
vector instruction works on the same number of `LANES` different runs. Nothing is then ever summed
across lanes: a run's arithmetic is the same whatever shares its batch, in the kernels and in NumPy.
"""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

#: Runs are computed in groups of this many: one AVX-512 register, or two of AVX2.
LANES = 8


def empty(*shape: int) -> Array:
    """Allocate an array. A large one starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    if size < 8192:
        return np.empty(shape)
    memory = np.empty(size + LANES)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # Quicker than `.ctypes`.
    return np.ndarray(shape, buffer=memory, offset=-address % 64)


def packed(array: Any, runs: int) -> Array:
    """View or copy what broadcasts to (runs, points, m) as a contiguous (points, m, runs)."""
    if type(array) is np.ndarray and array.ndim == 3 and len(array) == runs and not runs % LANES:
        return np.ascontiguousarray(array.transpose(1, 2, 0), np.float64)
    if runs % LANES:
        raise ValueError(f"an array has a row for each run of the batch, not {runs} rows")
    shape = (1, 1) if type(array) is float else (1, 1, *np.shape(array))[-2:]
    copy = np.empty((*shape, runs))
    unpacked(copy)[...] = array
    return copy


def unpacked(array: Array) -> Array:
    """View a (points, m, runs) array as (runs, points, m)."""
    return array.transpose(2, 0, 1)


def take(array: NDArray[Any], runs: NDArray[np.intp]) -> NDArray[Any]:
    """Select runs, and keep them the fastest axis."""
    return np.moveaxis(np.take(np.moveaxis(array, 0, -1), runs, axis=-1), -1, 0)
