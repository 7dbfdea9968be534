import math

import numpy as np
import pytest
from scipy import stats

from optsweep.core.criterion import Criterion
from optsweep.statistics.runtime import Runtimes, ert, ert_interval
from optsweep.statistics.tally import succeeded, tally
from optsweep.statistics.targets import target_of
from tests.library.cells import cell
from tests.library.sweeps import invented

CELL = cell(m=2)
CELL = CELL.replace(landscape=CELL.landscape.replace(minimum=-1.0))


def test_ert_by_hand():
    hits = [(100, 0), (0, 300), (0, 0), (0, 0)]
    runs = invented(
        [1, 1, 0, 0], hits=hits, evaluations=[900, 0, 50, 0], gradients=[0, 900, 0, 1000]
    )
    total = tally(runs, Criterion(gap=1e-3), CELL)
    assert ert(total.runtime_evaluations + total.runtime_gradients, total.reached) == 725
    assert ert(1450, 0) == math.inf


def test_tallies_add_and_do_not_overflow():
    runs = invented([1, 0, 1], gradients=4_000_000_000, cpu_seconds=0.5)
    parts = [
        tally(runs.part(rows, rows.start or 0), Criterion(distance=1), CELL)
        for rows in np.s_[:1, 1:]
    ]
    total = parts[0].plus(parts[1])
    assert total == tally(runs, Criterion(distance=1), CELL)
    assert (total.runs, total.successes, total.gradients) == (3, 2, 12_000_000_000)


@pytest.mark.parametrize(
    ("success", "target"),
    [
        (Criterion(gap=1e-3), 1e-3),
        (Criterion(gap=0.5), 10**-0.4),
        (Criterion(gap=1e6), 100),
        (Criterion(gap=0), 1e-8),
        (Criterion(distance=3), 1e-2),
    ],
)
def test_the_target_is_the_gap_or_without_a_history_the_next_stricter(success, target):
    assert target_of(success, CELL).limit == success.limits.get("gap", 1e-2)
    assert target_of(success, CELL.replace(engine=2)).limit == pytest.approx(target)


@pytest.mark.parametrize("success", [Criterion(distance=0.5), Criterion(gap=1), Criterion(value=0)])
def test_nan_and_divergence_never_succeed(success):
    ends = [0, np.nan, 0, 0.6]
    runs = invented([1] * 4, final_value=ends, final_distance=ends, diverged=[0, 0, 1, 0])
    assert succeeded(runs.metrics, success, CELL.landscape).tolist() == [True, False, False, False]


@pytest.mark.parametrize("n", [60, 2000])
def test_bootstrap_agrees_with_scipy(n):
    rng = np.random.default_rng(n)
    reached = rng.random(n) < 0.5
    costs = np.where(reached, rng.exponential(200, n), 1000)
    expected = stats.bootstrap(
        (costs, reached),
        lambda costs, reached, axis: costs.sum(axis) / reached.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=2000,
        rng=1,
    ).confidence_interval
    assert ert_interval(costs, reached) == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_one_lucky_run_leaves_the_interval_unbounded():
    low, high = ert_interval(np.full(50, 10.0), np.arange(50) == 0)
    assert low < 500 < high == math.inf


@pytest.mark.parametrize("weight", [1, 0.3, 128])
def test_ecdf_is_exact_where_it_is_given(weight):
    rng = np.random.default_rng(0)
    hits = (10 ** rng.uniform(0, 9, (40, 51, 2)) * (rng.random((40, 51, 2)) < 0.4)).astype("u4")
    runtimes = Runtimes()
    runtimes.add(hits[:13], weight)
    runtimes.add(hits[13:], weight)
    costs, shares = runtimes.ecdf()
    each = hits[..., 0] + float(weight) * hits[..., 1]
    assert shares == pytest.approx([np.mean((each > 0) & (each <= cost)) for cost in costs])
    assert shares[-1] == pytest.approx(np.mean(each > 0))
