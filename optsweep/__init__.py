"""Fast, reproducible parameter sweeps for global optimization methods."""

import lazy_loader

__version__ = "0.4.0"

# The names are listed in __init__.pyi and imported on first use, so that a client pays for
# neither Numba nor the charts.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
