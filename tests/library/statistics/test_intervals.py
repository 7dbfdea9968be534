import math

import numpy as np
import pytest
from scipy import stats

from optsweep.statistics.binomial import holm, mcnemar, paired_difference, wilson
from optsweep.statistics.quantiles import median_interval, quantile_curves


@pytest.mark.parametrize(("k", "n"), [(0, 1), (1, 1), (0, 64), (3, 10), (500, 1000), (999, 1000)])
def test_wilson_equals_scipy(k, n):
    expected = stats.binomtest(k, n).proportion_ci(method="wilson")
    assert wilson(k, n) == pytest.approx(expected, abs=1e-14)


def test_wilson_ends_are_exact():
    assert (wilson(0, 7)[0], wilson(7, 7)[1], wilson(0, 0)) == (0, 1, (0, 1))


@pytest.mark.parametrize(("b", "c"), [(1, 9), (9, 1), (5, 5), (0, 3), (400, 470)])
def test_mcnemar_equals_scipy(b, c):
    assert mcnemar(b, c) == pytest.approx(stats.binomtest(b, b + c).pvalue)


def test_mcnemar_by_hand():
    assert mcnemar(1, 9) == pytest.approx(2 * 11 / 1024)
    assert mcnemar(0, 0) == 1


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


def test_paired_interval_covers_the_true_difference():
    draws = np.random.default_rng(1).multinomial(100, [0.2, 0.08, 0.72], size=4000)
    intervals = [paired_difference(b, c, 100) for b, c, _ in draws]
    assert np.mean([low <= 0.12 <= high for low, high in intervals]) == pytest.approx(
        0.95, abs=0.015
    )


@pytest.mark.parametrize("n", [6, 7, 8, 9, 17, 100, 1001])
def test_median_interval_equals_scipy(n):
    values = np.random.default_rng(n).exponential(size=n)
    expected = stats.quantile_test(values).confidence_interval()
    assert median_interval(values) == pytest.approx((np.median(values), *expected))


def test_diverged_runs_count_against_the_median():
    assert median_interval(np.array([1, np.nan, 2]))[0] == 2
    assert median_interval(np.array([1, np.nan, np.nan]))[0] == math.inf


def test_a_run_that_ended_keeps_its_last_value():
    costs = np.array([[0, 10, 20], [0, 5, np.nan], [8, 12, 20]])
    values = np.array([[9, 7, 1], [8, 3, np.nan], [6, 5, np.nan]])
    low, middle, high = quantile_curves(costs, values, np.array([0, 10, 20]), (0, 0.5, 1))
    assert low.tolist() == [8, 3, 1]
    assert middle.tolist() == [9, 6, 3]
    assert high.tolist() == [math.inf, 7, math.inf]
