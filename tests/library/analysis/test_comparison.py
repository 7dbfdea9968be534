"""A comparison tests the metric that it is asked for, and says what its runs cannot show."""

import json

import numpy as np
import pytest
from scipy import stats

from optsweep.analysis.metrics import METRICS
from optsweep.charts.pictures import render
from tests.library.sweeps import computed, held, invented, runs_of, view

TWO = {"method": ["gd", "pso"], "function": "rastrigin", "m": 2, "steps": 9}


@pytest.fixture(scope="module")
def sweep():
    return computed(method=["cma_es", "pso"], function="rastrigin", m=10, budget=3000, runs=30)


def compared(first, second, spec=TWO, **query):
    sweep = held(spec, lambda entry: first if entry.axes["method"] == "gd" else second)
    return view("compare", sweep, **query)


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_is_compared_by_the_figures_of_its_grid(sweep, metric):
    answer = view("compare", sweep, metric=metric, gap=20)
    grid = view("grid", sweep, metric=metric, gap=20, x="method").panels[0]
    (pair,) = answer.pairs
    assert [pair.first_value, pair.second_value] == pytest.approx(grid.values[0])
    assert pair.difference == pytest.approx(pair.first_value - pair.second_value)
    assert pair.ci_low <= pair.difference <= pair.ci_high
    assert (pair.first_rate is not None) == METRICS[metric].rate
    assert answer.title.lower() == f"difference in {METRICS[metric].title.lower()}"


def test_final_gaps_differ_where_no_run_succeeds(sweep):
    (by_rate,) = view("compare", sweep).pairs
    assert (by_rate.first_rate, by_rate.second_rate, by_rate.p_value) == (0, 0, 1)
    gaps = [runs_of(sweep, member).metrics["final_value"] for member in sweep.members]
    (pair,) = view("compare", sweep, metric="final_gap").pairs
    assert pair.p_value == pytest.approx(stats.wilcoxon(*gaps, method="exact").pvalue)


def test_a_diverged_run_is_the_worst():
    diverged = invented([0] * 12, final_value=np.nan, diverged=True)
    for metric in "final_gap", "final_value", "divergence_rate":
        answer = compared(diverged, invented([0] * 12), metric=metric)
        (pair,) = answer.pairs
        assert (pair.p_value, pair.better) == (2 / 2**12, "second")
    by_gap = compared(diverged, invented([0] * 12), metric="final_gap")
    assert by_gap.to_pandas().loc[0, ["first_value", "difference"]].tolist() == [np.inf] * 2
    (mark,) = json.loads(render(by_gap.plot(), "json"))["datasets"]["rows"]
    assert mark["x"] > 0
    assert "∞" in mark["y"]


@pytest.mark.parametrize(("stop", "low", "high"), [({}, 1e-14, 1e-9), ({"gap": 0.01}, 1e-3, 9e-3)])
def test_runs_that_both_solved_the_problem_tie(stop, low, high):
    runs = (invented([1] * 20, final_value=value) for value in (low, high))
    spec = TWO | ({"stop": stop} if stop else {})
    (pair,) = compared(*runs, spec, metric="final_gap").pairs
    assert pair.p_value == 1


def test_an_infinite_ert_loses_to_a_finite_one():
    never = invented([0] * 10, evaluations=50)
    always = invented([1] * 10, hits=[(900 + k, 0) for k in range(10)], evaluations=1000)
    (pair,) = compared(never, always, metric="ert").pairs
    assert (pair.first_value, pair.second_value, pair.better) == (None, 904.5, "second")
    (pair,) = compared(never, invented([0] * 10, evaluations=999), metric="ert").pairs
    assert pair.p_value == 1


@pytest.mark.parametrize(("seconds", "better"), [(1.2, None), (3, "first")])
def test_the_noise_of_one_timing_is_no_finding(seconds, better):
    runs = (invented([1] * 50, cpu_seconds=each) for each in (1, seconds))
    assert compared(*runs, metric="cpu_seconds").pairs[0].better == better


def four_methods(runs):
    spec = {"method": ["cma_es", "pso", "lbfgs", "gd"], "function": ["ackley", "levy"]}
    spec |= {"m": [2, 3], "budget": 100}
    return held(spec, lambda entry: invented([entry.axes["method"] == "cma_es"] * runs))


def test_it_says_when_no_pair_can_pass():
    answer = view("compare", four_methods(7))
    assert not any(pair.significant for pair in answer.pairs)
    assert answer.notes[0].startswith("Too few runs: with 7,")
    assert answer.notes[0].endswith("at least 8 runs")
    assert {row[-1] for row in answer.tables()[0].rows} == {"too few runs"}


def test_the_correction_is_within_a_problem_unless_asked_otherwise():
    within, overall = (view("compare", four_methods(8), **q) for q in ({}, {"correct": "all"}))
    assert [pair.significant for pair in within.pairs] == ([True] * 3 + [False] * 3) * 4
    assert (within.pairs[0].p_holm, overall.pairs[0].p_holm) == (6 / 128, 24 / 128)
    assert not any("Too few" in note for note in within.notes)
    assert overall.notes[0].endswith("at least 10 runs")


@pytest.mark.parametrize("metric", ["success_rate", "final_gap"])
def test_with_no_known_optimum_gaps_are_from_the_best_value_found(metric):
    spec = TWO | {"function": {"expression": "sum(x^2) + 7", "bounds": [-1, 1]}}
    runs = (invented([0] * 10, final_value=v, best_value=v, lowest_value=v) for v in (7, 9))
    (pair,) = compared(*runs, spec, metric=metric).pairs
    expected = (1, 0) if metric == "success_rate" else (0, 2)
    assert (pair.first_value, pair.second_value, pair.better) == (*expected, "first")
