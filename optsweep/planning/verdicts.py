"""An old name, about to go."""

from optsweep.planning.questions.tuning_notes import failed_trials as failed_trials
