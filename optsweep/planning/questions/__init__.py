"""What a spec asks: a grid, a tuning, a threshold, or a threshold over tuned methods.

Each is a `Question`, in a module of its name, and nothing else asks which one it has. What those
with searches do after each round is in the module of the same name in `optsweep.steering`.
"""

from collections.abc import Mapping
from typing import Any

from optsweep.planning.questions.base import Question
from optsweep.planning.questions.grid import GridQuestion
from optsweep.planning.questions.threshold import ThresholdQuestion
from optsweep.planning.questions.tuned_threshold import TunedThresholdQuestion
from optsweep.planning.questions.tuning import TuningQuestion
from optsweep.spec.model import Spec


def question_of(spec: Spec | Mapping[str, Any]) -> Question:
    """Return the question of a spec, or of its plain data, such as a client has."""
    if not isinstance(spec, Spec):
        spec = Spec.check(spec)
    tuned = any(map(spec.tune_of, range(len(spec.method))))
    if spec.threshold:
        return TunedThresholdQuestion(spec) if tuned else ThresholdQuestion(spec)
    return TuningQuestion(spec) if tuned else GridQuestion(spec)
