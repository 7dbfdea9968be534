"""What every batched method in the catalogue must satisfy."""

import importlib

import numpy as np
import pytest

from optsweep import catalogue
from optsweep.cell import Job
from optsweep.engine.replay import replay
from optsweep.engine.run import run
from optsweep.methods.base import Method
from optsweep.parameters import Number
from tests.library.cells import assert_identical, cell, cells, runs_of
from tests.library.methods.plain import FUNCTION, PlainRun

METHODS = {
    name: method
    for name, method in catalogue.methods().items()
    if issubclass(method, Method) and method.__module__.startswith("optsweep.")
}
each_method = pytest.mark.parametrize("name", METHODS)


def plain(name):
    return importlib.import_module(f"tests.library.methods.plain.{name}")


def dimension(name, usual):
    return min(usual, getattr(plain(name), "LARGEST_M", usual))


def small(name):
    """Settings under which a step is cheap, where the defaults are not."""
    return getattr(plain(name), "SMALL", {})


@each_method
def test_equals_a_plain_loop_and_is_charged_what_that_spends(name):
    for grid in plain(name).SETTINGS:
        case = cell(method=name, function=FUNCTION, m=dimension(name, 3), N=6, steps=20, grid=grid)
        for index in (0, 11):
            alone = PlainRun(case, index, METHODS[name].population)
            expected = plain(name).loop(alone, **case.params)
            played = replay(case, index)
            np.testing.assert_allclose(played.x[-1], expected, rtol=1e-8, atol=1e-10)
            spent = played.runs.metrics[["evaluations", "gradients"]][0].item()
            assert spent == (alone.evaluations, alone.gradients)


@each_method
@pytest.mark.parametrize(
    "settings",
    [
        {"m": 1, "N": 2},
        {"m": 9, "N": 18, "function": {"name": "rastrigin", "rotate": True}},
        {"m": 2, "N": 10, "function": "rastrigin", "stop": {"gap": 3, "move": 0.02}},
    ],
    ids=["smallest", "rotated", "stopping"],
)
def test_a_run_is_the_same_alone_and_in_any_batch(name, settings):
    settings = settings | {"m": dimension(name, settings["m"]), "grid": small(name)}
    case = cell(method=name, steps=25, **settings)
    (together,) = run([Job(case, 0, 43)])
    for first, count in [(0, 1), (17, 1), (5, 11), (40, 3)]:
        (apart,) = run([Job(case, first, count)])
        assert_identical(apart, together.part(slice(first, first + count), first))
    assert len({point.tobytes() for point in together.final_x}) == 43


@each_method
def test_cells_that_share_a_batch_are_as_they_are_alone(name):
    usual = cell(method=name, m=2, N=6, steps=15)
    for key, parameter in METHODS[name].parameters().items():
        if isinstance(parameter, Number) and usual.params[key] > max(parameter.least, 0):
            grid = small(name) | {key: [usual.params[key], usual.params[key] * 0.9]}
            jobs = [Job(each, 2, 3) for each in cells(method=name, m=2, N=6, steps=15, grid=grid)]
            for job, shared in zip(jobs, run(jobs), strict=True):
                assert_identical(run([job])[0], shared)


@each_method
@pytest.mark.parametrize("budget", [107, 400])
def test_never_exceeds_its_budget(name, budget):
    sizes = {"m": dimension(name, 3), "N": 6, "grid": small(name)}
    metrics = runs_of(9, method=name, budget=budget, steps=500, **sizes).metrics
    assert (metrics["evaluations"] + metrics["gradients"] <= budget).all()
    assert (metrics["steps"] > 0).all()


@each_method
@pytest.mark.parametrize("function", ["rosenbrock", "styblinski_tang", "levy", "schwefel"])
def test_default_parameters_do_not_diverge_on_steep_functions(name, function):
    grid = getattr(plain(name), "SMALL", {})
    metrics = runs_of(16, method=name, function=function, m=2, steps=30, grid=grid).metrics
    assert not metrics["diverged"].any()
