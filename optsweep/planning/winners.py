"""An old name, about to go."""

from optsweep.planning.plan import Plan

winners = Plan.winners
