"""An old name, about to go."""

from optsweep.planning.resolved_function import resolve_functions as resolve_functions
