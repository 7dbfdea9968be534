"""What a process can do ahead of its first run. Importing this module costs nothing."""

from functools import cache


@cache
def prepare() -> None:
    """Do the slow imports, and load a first kernel, which is the slow one to load."""
    import numpy as np

    from optsweep import catalogue, kernels
    from optsweep.core.arrays import LANES
    from optsweep.engine.run import steady_arithmetic

    catalogue.built_in()
    with steady_arithmetic():
        kernels.dot(np.zeros((LANES, 1, 1)), 0.0)
