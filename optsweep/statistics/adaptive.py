"""Adaptive repeats: a cell stops once its interval is narrow enough.

Looking after every run would stop on lucky streaks and spoil the interval. Looking only when the
count has doubled leaves the Wilson interval its coverage, and since each look is at the first n
runs by index, the outcome does not depend on the order in which they were computed.
"""

from optsweep.spec.model import AdaptiveRuns
from optsweep.statistics.binomial import wilson

FIRST_LOOK = 64


def runs_wanted(rule: AdaptiveRuns, runs: int, successes: int) -> int:
    """Return how many runs a cell should have, given the `successes` of its first `runs`.

    Start with 0 runs, and ask again each time that exactly the count returned is in. The cell is
    finished when the answer is `runs` itself.
    """
    low, high = wilson(successes, runs)
    if high - low <= rule.ci_width:
        return runs
    return min(max(2 * runs, FIRST_LOOK), rule.max)
