"""What every search and every solver must satisfy, and how any solver is counted."""

import contextlib

import numpy as np
import pytest

import optsweep
from optsweep import Solver, catalogue
from optsweep.core.box import SAMPLE
from optsweep.core.cell import Job
from optsweep.engine.instances import minimizer_of, values_at
from optsweep.engine.replay import replay
from optsweep.engine.run import run
from optsweep.runs import CHECKPOINT, TARGETS
from tests.library.cells import assert_identical, cell, runs_of

SOLVERS = [name for name, method in catalogue.methods().items() if method.whole_run]
each_solver = pytest.mark.parametrize("name", SOLVERS)
STEP, VALUE, BEST = map(CHECKPOINT.index, ("step", "value", "best_value"))


def spent(runs):
    return runs.metrics["evaluations"] + runs.metrics["gradients"]


def scripted(script, **spec):
    """Run `script(f, x0, rng)` as a solver."""

    class Scripted(Solver):
        name = "scripted"
        solve = staticmethod(script)

    with catalogue.including(Scripted):
        case = cell(method="scripted", **{"m": 3, "budget": 100} | spec)
        return case, run([Job(case, 0, 1)])[0]


@each_solver
@pytest.mark.parametrize("budget", [1, 7, 311])
def test_spends_exactly_its_budget(name, budget):
    runs = runs_of(2, method=name, m=3, budget=budget)
    assert spent(runs).tolist() == runs.metrics["steps"].tolist() == [budget] * 2
    np.testing.assert_allclose(runs.metrics["final_value"], runs.metrics["best_value"])


@each_solver
def test_a_run_is_the_same_alone_and_among_others(name):
    case = cell(method=name, function={"name": "levy", "rotate": True}, m=3, budget=150)
    (together,) = run([Job(case, 0, 3)])
    (alone,) = run([Job(case, 2, 1)])
    assert alone.first == 2
    assert_identical(alone, together.part(slice(2, 3), 2))
    assert len({point.tobytes() for point in together.final_x}) == 3


@each_solver
def test_solves_a_bowl_and_stops_at_the_gap(name):
    bowl = {"name": "rastrigin", "params": {"A": 0}}
    case = cell(method=name, function=bowl, m=2, budget=5000, stop={"gap": 1e-6})
    (runs,) = run([Job(case, 0, 1)])
    np.testing.assert_allclose(runs.final_x[0], minimizer_of(case.landscape, 0, 0), atol=1e-3)
    assert 0 <= spent(runs)[0] - runs.hits[0, 40].sum() < 30  # The rest of one population.


@each_solver
def test_is_charged_what_it_calls_and_stays_in_the_box(name):
    seen = []

    @optsweep.function(bounds=(1, 2), gradient=True)
    def slope(x):
        seen.append(x)
        return x.sum(), np.ones(2)

    with catalogue.including(slope):
        runs = runs_of(method=name, function="slope", m=2, budget=200, record={"points": 2})
    assert len(seen) - SAMPLE - 3 == spent(runs)[0] == 200  # Two checkpoints and the end are free.
    assert 1 <= np.min(seen) <= np.max(seen) <= 2


@each_solver
def test_works_around_a_region_without_values(name):
    @optsweep.function(bounds=(-2, 2), gradient=True)
    def partial(x):
        return (x @ x if x[0] < 0.5 else np.nan), 2 * x

    with catalogue.including(partial):
        runs = runs_of(method=name, function="partial", m=2, budget=800, start={"point": 0.55})
    assert runs.metrics["final_value"][0] < 0.01


@each_solver
def test_diverges_on_a_function_without_any_value(name):
    nothing = {"expression": "sqrt(-1 - sum(x**2))", "bounds": [-1, 1]}
    runs = runs_of(method=name, function=nothing, m=2, budget=1200)
    assert runs.metrics["diverged"].all()


@each_solver
def test_works_in_one_dimension(name):
    runs = runs_of(3, method=name, function="rastrigin", m=1, budget=1500, stop={"gap": 1e-6})
    assert np.median(runs.metrics["final_value"]) <= 1e-6


def test_cma_es_outlasts_its_step_size_growing_in_one_dimension():
    assert spent(runs_of(method="cma_es", m=1, budget=600, grid={"sigma0": 60}))[0] == 600


def test_without_a_budget_it_gets_what_a_batched_method_spends():
    assert spent(runs_of(method="cma_es", m=2, N=5, steps=9))[0] == 45


def test_the_record_matches_the_calls_however_they_are_grouped():
    points = np.random.default_rng(0).uniform(-5, 5, (120, 3))
    function = {"name": "rastrigin", "rotate": True}
    case, singly = scripted(lambda f, x0, rng: list(map(f, points)), function=function)
    _, grouped = scripted(lambda f, x0, rng: list(map(f, np.split(points, 8))), function=function)
    assert_identical(singly, grouped)

    values = values_at(case.landscape, 0, 0, points[:100])
    best = np.minimum.accumulate(values)
    firsts = [np.argmax(best <= gap) + 1 if best[-1] <= gap else 0 for gap in TARGETS]
    assert singly.hits[0, :, 0].tolist() == firsts
    assert any(firsts)
    np.testing.assert_array_equal(singly.final_x[0], points[values.argmin()])
    steps = singly.trajectory[0, 1:, STEP].astype(int)
    for column in (VALUE, BEST):
        np.testing.assert_array_equal(singly.trajectory[0, 1:, column], best[steps - 1])


def test_gradients_are_counted_apart_and_come_in_the_shape_of_x():
    def script(f, x0, rng):
        value, gradient = f.value_and_gradient(x0)
        np.testing.assert_allclose(gradient, 2 * x0)
        assert value == f(x0) == pytest.approx(x0 @ x0)
        many = f.fresh_starts(rng, 11)
        np.testing.assert_allclose(f.gradient(many), 2 * many)

    bowl = {"name": "rastrigin", "params": {"A": 0}, "shift": "none"}
    _, runs = scripted(script, function=bowl)
    assert runs.metrics[["evaluations", "gradients", "steps"]][0].item() == (1, 12, 13)
    assert np.nanmax(runs.trajectory[0, :, STEP]) == 13
    assert np.isnan(runs.trajectory[0, -1]).all()


def test_a_solver_cannot_swallow_the_end_of_its_budget():
    def stubborn(f, x0, rng):
        for _ in range(150):
            with contextlib.suppress(BaseException):
                f(x0)

    assert spent(scripted(stubborn)[1])[0] == 100


def test_a_wrong_shape_is_explained():
    with pytest.raises(ValueError, match=r"\(3,\) or \(points, 3\), not \(3, 5\)"):
        scripted(lambda f, x0, rng: f(np.zeros((3, 5))))


def test_a_replay_is_the_stored_run_with_its_best_point_after_each_evaluation():
    case = cell(method="pycma", m=3, budget=2000, stop={"gap": 1})
    played = replay(case, 4)
    assert_identical(played.runs, run([Job(case, 4, 1)])[0])
    assert played.x.shape == (spent(played.runs)[0] + 1, 1, 3)
    assert (np.diff(played.values[1:, 0]) <= 0).all()
    np.testing.assert_array_equal(played.x[-1], played.runs.final_x)
