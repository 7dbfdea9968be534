"""Methods and functions from outside the package.

They come from the entry point group `optsweep` and from files, both chosen by whoever starts the
service. A cell names the version of its code, and is only ever computed by that version.
"""

from optsweep.plugins.declarations import PluginError
from optsweep.plugins.importing import Source
from optsweep.plugins.registry import install, load, sources_for

__all__ = ["PluginError", "Source", "install", "load", "sources_for"]
