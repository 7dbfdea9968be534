"""An old name, about to go."""

from optsweep.planning.names import checked as checked
from optsweep.planning.names import names_in as names_in
