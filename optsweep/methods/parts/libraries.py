"""What the solvers that wrap a library share."""

import numpy as np

from optsweep.protocol import Array


def nan_as_worst(values: Array) -> Array:
    """Replace what is not finite by a huge value. Libraries stall on NaN, or rank it anywhere."""
    return np.where(np.isfinite(values), values, 1e300)[()]
