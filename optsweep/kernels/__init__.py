"""Compiled operations on batches of shape (runs, points, m).

Numba is imported when one of them is first used, so that declaring a method does not load it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
