"""The versions that reports and archives say they were written with."""

import platform
from importlib import metadata

from optsweep import __version__

_PACKAGES = ("numpy", "numba", "scipy", "cma", "ray")


def versions() -> dict[str, str]:
    own = {"Python": platform.python_version(), "optsweep": __version__}
    return own | {name: metadata.version(name) for name in _PACKAGES}
