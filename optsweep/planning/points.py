"""An old name, about to go."""

from optsweep.planning.combining import Combiner as Combiner
