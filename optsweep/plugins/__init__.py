"""Methods and functions from outside the package.

They come from the entry point group `optsweep` and from files, both chosen by whoever starts the
service. A cell names the version of its code and its data, and is only ever computed with those.
"""

from optsweep.plugins.declarations import PluginError
from optsweep.plugins.evidence import faithful_to
from optsweep.plugins.importing import Source
from optsweep.plugins.registry import load, sources_for

__all__ = ["PluginError", "Source", "faithful_to", "load", "sources_for"]
