"""Runtime distributions, convergence and comparisons, against plain loops over real runs."""

import numpy as np
import pytest
from scipy import stats

from optsweep.core.errors import SpecError
from optsweep.statistics.restarts import Restarts
from tests.library.sweeps import computed, held, invented, runs_of, view


@pytest.fixture(scope="module")
def sweep():
    return computed(
        method=["restart", "sa_peds"],
        function=["ackley", "rastrigin"],
        m=[1, 2],
        N=8,
        runs=24,
        steps=200,
        stop={"gap": 0.01},
    )


def stored(sweep, cells):
    return [runs_of(sweep, member) for member in sweep.members if member.id in cells]


def test_ecdf_pools_functions_and_never_m(sweep):
    found = view("ecdf", sweep, gradient_weight="m")
    places = [(one.axes["m"], one.label, one.runs) for one in found.series]
    assert places == [(m, method, 48) for m in (1, 2) for method in ("restart", "sa_peds")]
    for one in found.series:
        hits = np.concatenate([runs.hits for runs in stored(sweep, one.cells)])
        costs = hits[..., 0] + one.axes["m"] * hits[..., 1]
        assert one.share == pytest.approx([np.mean((costs > 0) & (costs <= c)) for c in one.cost])
        assert 0 < one.share[-1] < 1


def test_ecdf_of_one_target(sweep):
    found = view("ecdf", sweep, gap=1, function="ackley", m=1)
    (runs,) = stored(sweep, found.series[0].cells)
    assert found.targets == [1]
    assert found.series[0].share[-1] == pytest.approx(np.mean(runs.metrics["best_value"] <= 1))


def test_functions_of_different_fixed_dimensions_are_not_pooled():
    spec = {"method": "gd", "function": ["ripple", "pavanelli"], "success": {"gap": 1}}
    found = view("ecdf", held(spec, lambda _: invented([1], hits=[(1, 0)])))
    assert sorted(one.axes["m"] for one in found.series) == [1, 2]


def test_ecdf_needs_a_target():
    function = {"expression": "sum(x)", "bounds": [0, 1]}
    spec = {"method": "gd", "function": function, "m": 1, "runs": 1}
    with pytest.raises(SpecError, match="no run has met a finite value"):
        view("ecdf", held(spec, lambda _: None))


def test_simulated_restarts_have_the_geometric_distribution():
    """A run of f1 succeeds at a cost of 64, or fails at 256. None of f24 succeeds."""

    def runs(entry):
        solved = (np.arange(40) % 4 == 0) & (entry.cell.landscape.name == "bbob_f1")
        return invented(
            solved, hits=np.outer(solved, [64, 0]), evaluations=np.where(solved, 64, 256)
        )

    sweep = held(
        {"method": "cma_es", "function": ["bbob_f1", "bbob_f24"], "m": 2, "budget": 256}, runs
    )
    first, last, both = view("coco", sweep).series
    assert [one.panel for one in (first, last, both)] == [
        "Separable (1 function), m = 2",
        "Multimodal with weak structure (1 function), m = 2",
        "All (2 functions), m = 2",
    ]
    assert (first.cost[:3], first.longest) == ([32, 160, 288], 128)
    assert first.share[:3] == pytest.approx([1 - 0.75**k for k in (1, 2, 3)], abs=1e-3)
    assert (first.share[-1], last.share, both.share[-1]) == (1, [], 0.5)


def test_the_mean_of_simulated_restarts_is_the_ert():
    rng, restarts = np.random.default_rng(1), Restarts()
    totals = rng.uniform(100, 900, 5000)
    runtimes = totals * (rng.random(5000) < 0.02)
    for part in np.split(np.arange(5000), 10):
        restarts.add(runtimes[part], totals[part])
    ert = totals.sum() / np.count_nonzero(runtimes)
    assert restarts.sample().mean() == pytest.approx(ert, rel=0.03)


def test_convergence_equals_a_plain_loop(sweep):
    ended_early = 0
    for one in view("convergence", sweep, quantity="distance").series:
        (runs,) = stored(sweep, one.cells)
        ended_early += (runs.metrics["steps"] < 200).sum()
        for k, cost in enumerate(one.cost):
            latest = sorted(
                [row[5] for row in rows if row[1] + row[2] <= cost][-1] for rows in runs.trajectory
            )
            assert (one.q10[k], one.median[k], one.q75[k]) == (latest[2], latest[11], latest[17])
    assert ended_early > 10


def test_comparisons_are_paired_and_corrected(sweep):
    pairs = view("compare", sweep, correct="all").pairs
    assert [(pair.first, pair.second) for pair in pairs] == [("restart", "sa_peds")] * 4
    for pair in pairs:
        cells = stored(sweep, [pair.first_cell, pair.second_cell])
        first, second = (runs.metrics["final_distance"] <= 0.5 for runs in cells)
        only = int((first & ~second).sum()), int((second & ~first).sum())
        assert (pair.only_first, pair.only_second) == only
        assert pair.p_value == pytest.approx(
            stats.binomtest(only[0], sum(only)).pvalue if any(only) else 1
        )
        assert pair.difference == pytest.approx(first.mean() - second.mean())
    least = min(pairs, key=lambda pair: pair.p_value)
    assert least.p_holm == pytest.approx(min(4 * least.p_value, 1))


def test_a_pair_shares_the_shorter_count_and_is_tested_once():
    methods = [
        {"name": "gd", "label": "a"},
        {"name": "gd", "label": "b", "grid": {"lr": 7}},
        "peds",
    ]
    spec = {"method": methods, "function": "ackley", "m": 2, "N": [2, 3]}
    outcomes = {"a": [1] * 30, "b": [0] * 10, "peds": [1] * 30}
    pairs = view("compare", held(spec, lambda e: invented(outcomes[e.axes["method"]]))).pairs
    assert len(pairs) == 5
    assert (pairs[0].runs, pairs[0].p_value, pairs[0].significant) == (
        10,
        pytest.approx(2 / 1024),
        True,
    )
