"""The minima that a sweep found, against those that its function is known to have."""

import json
import tracemalloc

import numpy as np
import pytest
from matplotlib.figure import Figure
from pydantic import ValidationError

from optsweep.charts.pictures import render
from optsweep.core.errors import SpecError
from optsweep.runs import Runs
from tests.library.sweeps import computed, held, invented, runs_of, view

HIMMELBLAU = {"expression": "(x[0]^2 + x[1] - 11)^2 + (x[0] + x[1]^2 - 7)^2", "bounds": [-5, 5]}
MINIMA = [(-3.779310, -3.283186), (-2.805118, 3.131313), (3, 2), (3.584428, -1.848127)]
METHODS = ["lbfgs", "cma_es", "pso", "differential_evolution", "annealing", "cbo"]


@pytest.fixture(scope="module")
def himmelblau():
    return computed(method=METHODS, function=HIMMELBLAU, m=2, budget=[400, 2000], runs=48)


def points(answer):
    return np.array(sorted(item.x for item in answer.items))


@pytest.mark.parametrize("budget", [400, 2000])
@pytest.mark.parametrize("method", METHODS)
def test_himmelblaus_function_has_four_minima(himmelblau, method, budget):
    answer = view("solutions", himmelblau, method=method, budget=budget)
    assert points(answer) == pytest.approx(np.array(MINIMA), abs=0.1)


def test_the_runs_of_each_method_are_counted_where_they_ended(himmelblau):
    answer = view("solutions", himmelblau, budget=2000)
    assert points(answer) == pytest.approx(np.array(MINIMA), abs=1e-6)
    assert [item.value for item in answer.items] == sorted(item.value for item in answer.items)
    for member in himmelblau.where(["budget=2000"]).members:
        runs = runs_of(himmelblau, member)
        for item in answer.items:
            near = np.abs(runs.final_x - item.x).max(axis=1) < 0.1
            there = near & (runs.metrics["final_value"] <= 0.01)
            assert item.runs[member.axes["method"]] == there.sum()
            if item.cell == member.id:
                assert runs.final_x[item.index].tolist() == item.x
    assert {item.status for item in answer.items} == {"confirmed"}


def test_minima_that_are_close_in_a_wide_box_stay_apart_in_the_users_units():
    function = HIMMELBLAU | {"bounds": [[-1e4, 1e4], [-100, 300]]}
    answer = view("solutions", computed(method="lbfgs", function=function, budget=1000, runs=48))
    assert points(answer) == pytest.approx(np.array(MINIMA), abs=1e-5)


def test_runs_that_stopped_along_a_valley_are_no_minima():
    rosenbrock = {"name": "rosenbrock", "shift": "none"}
    spec = {"function": rosenbrock, "m": 2, "budget": [150, 1500], "runs": 60}
    sweep = computed(method=["gd", "cbo", "pso", "lbfgs"], **spec)
    answer = view("solutions", sweep)
    assert points(answer) == pytest.approx(np.ones((1, 2)))
    assert answer.problems[0].elsewhere["gd"] > 100
    (best,) = view("solutions", sweep, method="gd", budget=150).items
    assert best.status == "unconfirmed"


def test_every_minimum_that_a_descent_converged_to_is_listed():
    sweep = computed(method="gd", function={"name": "rastrigin", "shift": "none"}, m=3, runs=40)
    ends = np.unique(runs_of(sweep, sweep.members[0]).final_x.round(), axis=0)
    assert sorted(points(view("solutions", sweep)).round().tolist()) == ends.tolist()


def test_runs_that_bounce_for_ever_are_no_minima():
    gd = {"name": "gd", "grid": {"lr": 5, "optimizer": "sgd"}}
    sweep = computed(method=[gd, "lbfgs"], function=HIMMELBLAU, m=2, budget=400, runs=48)
    assert points(view("solutions", sweep)) == pytest.approx(np.array(MINIMA), abs=1e-6)


def test_problems_are_never_pooled_and_own_instances_are_told_apart_by_value():
    functions = [{"name": "rastrigin", "shift": "none", "label": "fixed"}, "rastrigin"]
    sweep = computed(method="gd", function=functions, m=[1, 2], runs=60)
    answer = view("solutions", sweep, limit=1000)
    assert [each.own_instances for each in answer.problems] == [False, False, True, True]
    for member, problem in zip(sweep.members, answer.problems, strict=True):
        runs = runs_of(sweep, member)
        own = [item for item in answer.items if item.problem == problem.title]
        ends = runs.metrics["final_value"].round(8) if problem.own_instances else runs.final_x
        assert len(own) == len(np.unique(ends.round(6) + 0.0, axis=0))
        assert sum(item.runs["gd"] for item in own) == 60
    page = view("solutions", sweep, offset=7, limit=30)
    assert (page.items, page.total) == (answer.items[7:37], len(answer.items))


def ended(x, values, **metrics):
    """Return runs that ended so, and of whose courses nothing is known."""
    runs = invented([0] * len(values), final_value=values, best_value=values, **metrics)
    course = np.broadcast_to(runs.trajectory[:1], runs.trajectory.shape)
    return Runs(0, runs.metrics, np.asarray(x, float), runs.hits, course)


def solutions_of(runs, batch=7, **spec):
    function = {"name": "rastrigin", "shift": "none"}
    spec = {"method": "pso", "function": function, "m": runs.final_x.shape[1], "steps": 9} | spec
    return view("solutions", held(spec, lambda _: runs, batch=batch))


def test_a_flat_valley_is_one_item_and_symmetric_copies_are_several():
    along = np.random.default_rng(0).uniform(-3, 3, 64)
    (valley,) = solutions_of(ended(np.c_[along, -along], np.full(64, 2.5))).items
    assert (valley.status, valley.runs) == ("flat", {"pso": 64})
    assert valley.spread == pytest.approx(np.ptp(along) / 10.24)
    corners = np.unique(np.random.default_rng(0).choice([-1, 1], (40, 12)), axis=0)
    assert len(solutions_of(ended(corners, np.full(len(corners), 2.5))).items) == len(corners)


def test_runs_that_pile_up_against_a_wall_are_a_minimum_only_if_they_converged():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 1e-3, (40, 2))
    x[20:, 0] = 5.12
    values = np.repeat([1.0, 2.0], 20)
    assert len(solutions_of(ended(x, values)).items) == 2
    assert len(solutions_of(ended(x, values + rng.random(40) / 10)).items) == 1


def test_runs_that_began_alike_do_not_confirm_each_other():
    runs = ended(np.ones((20, 2)), np.full(20, 3.0))
    assert solutions_of(runs).items[0].status == "confirmed"
    assert solutions_of(runs, start={"point": [1, 1]}).items[0].status == "unconfirmed"


def test_diverged_runs_are_counted_and_never_listed():
    lost = np.arange(10) < 4
    x = np.where(lost[:, None], np.nan, np.ones((10, 2)))
    answer = solutions_of(ended(x, np.where(lost, np.nan, 1.0), diverged=lost))
    assert [item.runs for item in answer.items] == [{"pso": 6}]
    assert "4 diverged" in answer.notes[0]
    nothing = solutions_of(ended(x[:4], np.full(4, np.nan), diverged=True))
    assert (nothing.items, nothing.problems[0].diverged) == ([], {"pso": 4})


@pytest.mark.parametrize("m", [1, 2, 10])
def test_scattered_runs_seldom_seem_to_gather(m):
    rng, extra = np.random.default_rng(m), 0
    for _ in range(15):
        x = rng.normal(size=(150, m)) * 10 ** rng.uniform(-4, 0, (150, 1))
        values = 1 + x**2 @ np.geomspace(1, 1e4, m)
        extra += len(solutions_of(ended(x, values), batch=150).items) - 1
    assert extra <= 1


def test_minima_that_differ_in_one_of_a_thousand_coordinates_are_written_whole():
    x = np.random.default_rng(0).normal(1, 1e-9, (20, 1000))
    x[::2, 777] = -1
    answer = solutions_of(ended(x, np.ones(20)))
    assert [item.runs for item in answer.items] == [{"pso": 10}] * 2
    written = [json.loads(f"[{row[-1]}]") for row in answer.tables()[0].rows]
    assert written == pytest.approx(np.array([item.x for item in answer.items]), rel=1e-9)


def test_a_rare_minimum_among_very_many_runs_is_found_in_bounded_memory():
    rng = np.random.default_rng(0)
    which = rng.choice(3, 200_000, p=[0.6, 0.39998, 0.00002])
    runs = ended(which[:, None] + rng.normal(0, 1e-9, (len(which), 2)), which + 1.0)
    tracemalloc.start()
    answer = solutions_of(runs, batch=10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [item.runs["pso"] for item in answer.items] == np.bincount(which).tolist()
    assert peak < 150e6


def test_what_it_would_ignore_or_cannot_answer_is_refused(himmelblau):
    with pytest.raises(ValidationError, match="gap changes nothing"):
        view("solutions", himmelblau, gap=1)
    with pytest.raises(SpecError, match="cut runs short"):
        view("solutions", himmelblau, gradient_weight=9, best_over="budget")


def test_the_chart_rings_each_minimum(himmelblau):
    answer = view("solutions", himmelblau)
    rows = json.loads(render(answer.plot(), "json"))["datasets"]["rows"]
    expected = [item.x for item in answer.items]
    assert [[row["x"], row["y"]] for row in rows if "label" in row] == expected
    ax = answer.plot(ax=Figure().subplots())
    assert ax.collections[-1].get_offsets().tolist() == expected
    assert {text.get_text() for text in ax.get_legend().texts} == set(METHODS)
