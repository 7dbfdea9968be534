"""An old name, about to go."""

from optsweep.spec.planned_cell import PlannedCell as PlannedCell
from optsweep.spec.planned_cell import Step as Step
