"""The statistics of success and cost, over plain arrays. Importing this package loads no NumPy."""

from optsweep.statistics.binomial import wilson

__all__ = ["wilson"]
