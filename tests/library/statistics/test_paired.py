"""Paired tests against enumeration and SciPy, and their sizes by simulation."""

import itertools

import numpy as np
import pytest
from scipy import stats

from optsweep.statistics.paired import (
    mean_interval,
    runs_needed,
    runtime_scores,
    sign_flip_test,
    signed_ranks,
)


@pytest.mark.parametrize("seed", range(5))
def test_the_signs_of_few_scores_are_enumerated(seed):
    scores = np.random.default_rng(seed).integers(-20, 60, 11).astype(float)
    sums = np.array(list(itertools.product([-1, 1], repeat=11))) @ scores
    assert sign_flip_test(scores) == pytest.approx(np.mean(abs(sums) >= abs(scores.sum())))


@pytest.mark.parametrize(("runs", "tolerance"), [(6, 1e-9), (30, 1e-9), (64, 1e-9), (300, 0.03)])
def test_signed_ranks_give_wilcoxons_test(runs, tolerance):
    first, second = np.random.default_rng(runs).normal([[0.15], [0]], size=(2, runs))
    expected = stats.wilcoxon(first, second, method="exact" if runs <= 64 else "approx").pvalue
    assert sign_flip_test(signed_ranks(first, second)) == pytest.approx(expected, rel=tolerance)


def test_an_infinite_value_ranks_last_and_rounding_is_a_tie():
    first = np.array([np.inf, np.inf, 1, 5, 0.1 + 0.2])
    second = np.array([np.inf, 1, 1e300, 4, 0.3])
    assert signed_ranks(first, second).tolist() == [0, 3, -2, 1, 0]


def runtimes(rng, runs, mean, budget):
    costs = rng.exponential(mean, runs)
    return np.array([np.minimum(costs, budget), costs <= budget])


def some_blow_up(rng, runs):
    return np.where(rng.random(runs) < 0.2, np.inf, rng.lognormal(0, 5, runs))


def a_few_dominate(rng, runs):
    return rng.normal(size=runs) + 1e4 * (rng.random(runs) < 2 / runs)


NULLS = {
    "censored": lambda rng, n: runtime_scores(runtimes(rng, n, 9, 3), runtimes(rng, n, 9, 3)),
    "two budgets": lambda rng, n: runtime_scores(runtimes(rng, n, 9, 6), runtimes(rng, n, 9, 18)),
    "diverged": lambda rng, n: signed_ranks(some_blow_up(rng, n), some_blow_up(rng, n)),
    "outliers": lambda rng, n: a_few_dominate(rng, n) - a_few_dominate(rng, n),
}


@pytest.mark.parametrize("runs", [15, 100])
@pytest.mark.parametrize("null", NULLS)
def test_equal_methods_differ_no_more_often_than_the_level(null, runs):
    rng, tries = np.random.default_rng(1), 300
    found = sum(sign_flip_test(NULLS[null](rng, runs)) <= 0.05 for _ in range(tries))
    assert 0 < found <= stats.binom.ppf(0.99, tries, 0.05)


def test_runtime_scores_follow_the_ert_and_not_the_quicker_run():
    steady = np.array([[1000.0] * 100, [1] * 100])
    erratic = np.array([[500.0] * 70 + [1e5] * 30, [1] * 70 + [0] * 30])
    scores = runtime_scores(erratic, steady)
    assert scores.sum() > 0
    assert sign_flip_test(scores) < 1e-6


def test_the_runs_needed_are_the_fewest_that_can_pass():
    for level in 0.05, 0.05 / 6, 0.05 / 288, 1 / 32:
        runs = runs_needed(level)
        assert sign_flip_test(np.arange(1.0, runs + 1)) <= level < sign_flip_test(np.ones(runs - 1))


def test_the_interval_of_a_mean_is_students():
    values = np.random.default_rng(0).normal(size=9)
    assert mean_interval(values)[1:] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
