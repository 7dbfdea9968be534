"""The whole sweep. It takes no query, and `optsweep.archive` writes it from the stored batches."""

from optsweep.archive import MEDIA_TYPE, SUFFIX

__all__ = ["MEDIA_TYPE", "SUFFIX"]
