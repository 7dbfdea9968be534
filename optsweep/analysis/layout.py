"""Until its last users have moved."""

from optsweep.analysis.arranging import arrange, hashable, varying

__all__ = ["arrange", "hashable", "varying"]
