"""Methods see noise, and everything that judges them sees true values."""

import numpy as np
import pytest
from scipy import stats

import optsweep
from optsweep import Method, Solver, catalogue, minimize
from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.runs import TARGETS
from tests.library.cells import assert_identical, cell, runs_of

BOWL = {"name": "quadratic", "params": {"a": 2}}


@optsweep.function(bounds=(-5, 5), minimum=0, minimizer=0, noisy=True)
def shaky(x, rng):
    return x @ x + (0 if rng is None else rng.standard_normal())


@optsweep.function(bounds=(-5, 5), minimum=0, minimizer=0, noisy=True, vectorized=True)
def shaky_at_once(x, rng):
    return (x * x).sum(axis=1) + (0 if rng is None else rng.standard_normal(len(x)))


each_noise = pytest.mark.parametrize("function", ["shaky", "shaky_at_once", BOWL | {"noise": 1}])


@pytest.fixture(autouse=True)
def _declared():
    with catalogue.including(shaky, shaky_at_once):
        yield


@each_noise
@pytest.mark.parametrize("method", ["annealing", "cbgd_auto", "cma_es"])
def test_a_lucky_draw_is_no_success(function, method):
    runs = runs_of(4, method=method, function=function, m=4, budget=1000)
    np.testing.assert_allclose(runs.metrics["final_value"], (runs.final_x**2).sum(axis=1))
    best = runs.metrics["best_value"]
    assert (best >= 0).all()
    assert (runs.hits.any(axis=2) == (best[:, None] <= TARGETS)).all()
    # A method that could choose by true values would end at the best of them.
    assert (runs.metrics["final_value"] > best).any()


@each_noise
@pytest.mark.parametrize("method", ["cbo", "cbgd_auto", "cma_es"])
def test_a_noisy_run_is_the_same_in_any_batch(function, method):
    case = cell(method=method, function=function, m=2, N=5, budget=100, stop={"gap": 0.1})
    (together,) = run([Job(case, 0, 19)])
    assert_identical(run([Job(case, 11, 1)])[0], together.part(slice(11, 12), 11))


def test_the_particle_that_is_returned_is_chosen_without_the_true_values():
    settings = {"method": "restart", "m": 2, "steps": 1, "grid": {"lr": 1e-9}}
    metrics = runs_of(32, function=BOWL | {"noise": 100}, **settings).metrics
    assert (metrics["final_value"] > metrics["lowest_value"]).mean() > 0.5


@each_noise
def test_every_call_of_a_solver_has_noise_of_its_own(function):
    seen = []

    class Repeats(Solver):
        name = "repeats"

        def solve(self, f, x0, rng):
            for count in (1, 3, 8, 21) * 10:
                seen.extend(f(np.zeros((count, 2))))

    with catalogue.including(Repeats, shaky, shaky_at_once):
        runs_of(method="repeats", function=function, m=2, budget=1000)
    assert len(set(seen)) == 330
    assert stats.kstest(seen, "norm").pvalue > 1e-3


def test_gradients_have_the_noise_too():
    grid = {"lr": 1, "optimizer": "sgd"}
    runs = runs_of(500, function=BOWL | {"noise": 0.1}, m=2, steps=1, start={"point": 0}, grid=grid)
    assert stats.kstest(runs.final_x.ravel(), "norm", (0, 0.1)).pvalue > 1e-3


def test_a_call_that_only_other_runs_make_changes_nothing():
    class Sometimes(Method):
        name = "sometimes"

        def step(self, state, problem, noise):
            if (far := state.x[..., :1] > 3).any():
                problem.value(state.x, where=far)
            return state.replace(x=state.x - 0.01 * problem.gradient(state.x))

    with catalogue.including(Sometimes):
        case = cell(method="sometimes", function=BOWL | {"noise": 1}, m=2, steps=5)
        (together,) = run([Job(case, 0, 16)])
        for k in range(16):
            assert_identical(run([Job(case, k, 1)])[0], together.part(slice(k, k + 1), k))


def test_minimize_takes_a_random_callable():
    rng = np.random.default_rng(0)
    result = minimize(lambda x: x @ x + 1e-3 * rng.normal(), bounds=[(-5, 5)] * 2, budget=600)
    assert np.abs(result.x).max() < 0.1
