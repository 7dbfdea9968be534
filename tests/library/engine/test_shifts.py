"""A shift moves a confined function's optimum relative to its walls."""

import numpy as np
import pytest

from optsweep import Method, SpecError, catalogue
from optsweep.engine.instances import minimizer_of, read_at
from tests.library.cells import cell, runs_of

CENTRED = {"expression": "sum(x^2)", "bounds": [-1, 1], "minimizer": 0}


class Midway(Method):
    """Average two opposite corners, without a look at the function."""

    name = "midway"
    population = True

    def step(self, state, problem, noise):
        if state.t == 0:
            return state.replace(x=0 * state.x + [[-1e6], [1e6]])
        return state.replace(result=state.x.mean(axis=1, keepdims=True))


@pytest.mark.parametrize("rotate", [False, True])
@pytest.mark.parametrize("shift", ["random", 0.4])
def test_the_centre_of_the_walls_is_not_the_optimum(shift, rotate):
    spec = {"method": "midway", "function": CENTRED | {"shift": shift, "rotate": rotate}}
    spec |= {"m": 3, "N": 2, "steps": 2}
    with catalogue.including(Midway):
        landscape, runs = cell(**spec).landscape, runs_of(8, **spec)
    moves = [np.linalg.norm(minimizer_of(landscape, 0, k)) for k in range(8)]
    np.testing.assert_allclose(runs.metrics["final_distance"], np.divide(moves, 2), atol=1e-6)


@pytest.mark.parametrize("method", ["cma_es", "gd", "pso"])
def test_runs_find_the_moved_optimum(method):
    function = CENTRED | {"bounds": [[-1, 1], [-30, 30]], "shift": "random"}
    function["expression"] = "x[0]^2 + (x[1]/30)^2"
    runs = runs_of(24, method=method, function=function, budget=2000, stop={"gap": 1e-9})
    assert runs.metrics["final_distance_range"].max() < 1e-4


@pytest.mark.parametrize(("shift", "walls"), [(0.4, (-0.6, 1)), (-0.4, (-1, 0.6)), (3, (2, 3))])
def test_the_walls_are_where_the_bounds_and_the_moved_box_end(shift, walls):
    x = np.linspace(-4.05, 4.05, 82)
    landscape = cell(function=CENTRED | {"shift": shift}, m=1).landscape
    values, penalized = read_at(landscape, 0, 0, x[:, None])
    np.testing.assert_array_equal(~penalized, (walls[0] < x) & (x < walls[1]))
    np.testing.assert_allclose(values[~penalized], (x[~penalized] - shift) ** 2)


def test_a_shift_that_might_wall_off_the_minimum_is_refused():
    function = {"expression": "sum(x^2)", "bounds": [-1, 1], "minimum": 0, "shift": 0.4}
    with pytest.raises(SpecError, match=r"State its minimizer, or .* confined: false"):
        cell(function=function, m=2)
    assert cell(function=function | {"confined": False}, m=2).landscape.shift == 0.4
