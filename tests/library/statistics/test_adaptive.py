"""The stopping rule's coverage and cost, computed exactly over every way a cell can go."""

import numpy as np
import pytest
from scipy import signal, stats

from optsweep.spec.model import AdaptiveRuns
from optsweep.statistics import wilson
from optsweep.statistics.adaptive import runs_wanted

RULE = AdaptiveRuns(max=1000, ci_width=0.06)


def endings(rule, rates):
    """Return each (runs, successes) at which a cell can stop, and its chance at each rate."""
    runs, wanted, going = 0, runs_wanted(rule, 0, 0), np.ones((len(rates), 1))
    ends, chances = [], []
    while wanted > runs:
        more = stats.binom.pmf(np.arange(wanted - runs + 1), wanted - runs, rates[:, None])
        runs, going = wanted, signal.fftconvolve(going, more, axes=1)
        answers = np.array([runs_wanted(rule, runs, k) for k in range(runs + 1)])
        ends += [(runs, k) for k in np.flatnonzero(answers == runs)]
        chances.append(going[:, answers == runs])
        going, wanted = going * (answers > runs), answers.max()
    assert np.hstack(chances).sum(axis=1) == pytest.approx(1)
    return ends, np.hstack(chances)


def intervals(ends):
    return np.array([wilson(successes, runs) for runs, successes in ends]).T


def coverage(rule, rates):
    ends, chances = endings(rule, rates)
    low, high = intervals(ends)
    return (chances * ((low <= rates[:, None]) & (rates[:, None] <= high))).sum(axis=1)


def test_it_looks_at_64_and_each_doubling_up_to_the_most():
    counts = [0]
    while (wanted := runs_wanted(RULE, counts[-1], counts[-1] // 2)) != counts[-1]:
        counts.append(wanted)
    assert counts == [0, 64, 128, 256, 512, 1000]
    assert runs_wanted(RULE, 64, 0) == runs_wanted(RULE, 64, 64) == 64
    assert runs_wanted(AdaptiveRuns(max=10, ci_width=0.9), 0, 0) == 10


@pytest.mark.parametrize(
    ("width", "mean", "least"), [(0.06, 0.951, 0.915), (0.1, 0.952, 0.838), (0.2, 0.952, 0.838)]
)
def test_coverage_is_as_the_docs_state(width, mean, least):
    rule = AdaptiveRuns(max=1000, ci_width=width)
    covered = coverage(rule, (np.arange(2000) + 0.5) / 2000)
    assert covered.mean() >= 0.945
    assert covered.mean() == pytest.approx(mean, abs=0.0005)
    # Coverage dips just outside an interval's end, and is symmetric about a half.
    low, _ = intervals(endings(rule, np.array([0.5]))[0])
    assert coverage(rule, low[low > 0] - 1e-12).min() == pytest.approx(least, abs=0.0005)


def test_no_interval_is_wider_than_the_widest_of_the_fixed_count():
    low, high = intervals(endings(RULE, np.array([0.5]))[0])
    assert (high - low).max() == pytest.approx(np.ptp(wilson(500, 1000)))


def test_a_clear_cell_costs_a_fraction_of_an_unclear_one():
    ends, chances = endings(RULE, np.array([0, 0.01, 0.5, 1]))
    never, rarely, half, always = chances @ [runs for runs, _ in ends]
    assert (never, half, always) == pytest.approx((64, 1000, 64))
    assert rarely < 130
