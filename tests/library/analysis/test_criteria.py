"""Success rates on functions that are not the slides'."""

import io

import numpy as np
import pandas as pd
import pytest

import optsweep
from optsweep import SpecError, catalogue, minimize
from optsweep.engine.instances import minimizer_of
from optsweep.engine.replay import replay
from optsweep.planning.plan import plan
from optsweep.spec.model import Spec
from tests.library.cells import cell, runs_of
from tests.library.sweeps import computed, exported, view
from tests.library.sweeps import runs_of as stored

CAMEL = {
    "expression": "(4 - 2.1*x[0]^2 + x[0]^4/3)*x[0]^2 + x[0]*x[1] + (4*x[1]^2 - 4)*x[1]^2",
    "bounds": [-3, 3],
    "minimizer": [0.0898, -0.7126],
}


def rates(sweep, **query):
    return [row.success_rate for row in view("cells", sweep, **query).items]


@pytest.mark.parametrize("method", ["cbo", "tempering", "restart"])
def test_a_particle_that_merely_starts_near_the_optimum_is_no_success(method):
    sweep = computed(method=method, function="rastrigin", m=2, N=400, steps=1, runs=60)
    (member,) = sweep.members
    optima = [minimizer_of(member.cell.landscape, 0, k) for k in range(60)]
    offsets = stored(sweep, member).final_x - optima
    assert rates(sweep) == [np.mean(np.linalg.norm(offsets, axis=1) <= 0.5)]
    assert rates(sweep)[0] < 0.7 < 0.9 < rates(sweep, judge="any")[0]
    assert rates(sweep, distance=0.1, norm="max") == [np.mean(np.abs(offsets).max(axis=1) <= 0.1)]
    assert view("grid", sweep, judge="any").notes[0] == "Success: distance ≤ 0.5 at any particle"


def test_cbo_returns_its_consensus_point():
    case = cell(method="cbo", function="rastrigin", m=2, N=9, steps=3, grid={"alpha": 0.1})
    runs, x, values, _ = replay(case, 0)
    weights = np.exp(-0.1 * values[-2])
    np.testing.assert_allclose(runs.final_x[0], weights @ x[-2] / weights.sum())
    assert runs.metrics["lowest_value"] == values[-1].min() != runs.metrics["final_value"]


def test_a_query_keeps_the_sweeps_judge_and_norm():
    success = {"distance": 1, "judge": "Any", "norm": "max"}
    sweep = computed(method="restart", function="ackley", m=2, steps=1, runs=2, success=success)
    (note, _) = view("grid", sweep, distance=3).notes
    assert note == "Success: distance ≤ 3 in each coordinate at any particle"
    with pytest.raises(SpecError, match="norm goes with a distance"):
        view("grid", sweep, gap=1, norm="max")


@pytest.mark.parametrize("method", ["cma_es", "sa_peds_auto", "cbo"])
def test_the_default_criterion_does_not_depend_on_units(method):
    def rate(width):
        u = f"({10 / width}*x - 3)"
        function = {
            "expression": f"sum({u}^2 + 10 - 10*cos(2*pi*{u}))",
            "bounds": [0, width],
            "minimizer": 0.3 * width,
        }
        budget = 150 if method == "sa_peds_auto" else 600
        return rates(computed(method=method, function=function, m=2, budget=budget, runs=40))[0]

    assert 0 < rate(10) < 1
    assert rate(0.01) == pytest.approx(rate(10), abs=0.15)


def test_either_of_two_equal_minima_counts():
    sweep = computed(method="cma_es", function=CAMEL, budget=1500, runs=24)
    assert rates(sweep) == [1]
    assert set(np.sign(stored(sweep, sweep.members[0]).final_x[:, 0])) == {-1, 1}
    assert "1% of each range with gap ≤ 0.00682, or gap ≤ 1.03e-06" in view("grid", sweep).notes[0]
    with pytest.raises(SpecError, match=r"as low at \(-0.08984\d*, 0.71265\d*\) .* by gap"):
        rates(sweep, distance=0.1)


@pytest.mark.parametrize(
    ("expression", "m", "minimizer", "has_rival"),
    [
        (CAMEL["expression"], 2, CAMEL["minimizer"], True),
        ("sum((x^2 - 1)^2)", 30, 1, True),
        ("(x[0]^2 + x[1] - 3)^2 + (x[0] + x[1]^2 - 5)^2", 2, [1, 2], True),
        ("sum(abs(abs(x) - 1))", 3, 1, True),
        ("(x[0] - x[1])^2", 2, 1, True),
        ("sum(floor(abs(x))) + 0*x[0]", 2, 0, True),
        ("sum(x^10)", 3, 0, False),
        ("1 + sum(x^2)", 3, 0, False),
        ("sum((x^2 - 1)^2 + 1e-4*(x - 1)^2)", 2, 1, False),
        ("sum(100*(x[1:] - x[:-1]^2)^2 + (x[:-1] - 1)^2)", 6, 1, False),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-18])
def test_a_distance_is_refused_just_where_minima_are_equal(
    expression, m, minimizer, has_rival, scale
):
    function = {"expression": f"{scale}*({expression})", "bounds": [-3, 3], "minimizer": minimizer}
    if not has_rival:
        assert cell(function=function, m=m, success={"distance": 0.01}).landscape.rival is None
        return
    with pytest.raises(SpecError, match="judge it by gap"):
        cell(function=function, m=m, success={"distance": 0.01})


@pytest.mark.parametrize(
    ("length", "height"), [(1, 1), (1, 1e-18), (1, 1e18), (1e-18, 1), (1e18, 1)]
)
def test_a_stated_optimum_is_checked_alike_in_any_units(length, height):
    def landscape(minimizer, **more):
        function = {
            "expression": f"{height}*sum((x/{length} - 3.14159)^2 + 1)",
            "bounds": [-10 * length, 10 * length],
            "minimizer": minimizer * length,
        }
        return cell(function=function | more, m=2).landscape

    assert landscape(3.14).minimizer == pytest.approx(3.14159 * length, rel=1e-7, abs=0)
    with pytest.raises(SpecError, match="contradicts"):
        landscape(-3.14)
    with pytest.raises(SpecError, match="at the minimizer, not 0"):
        landscape(3.14, minimum=0)


def test_a_function_of_tiny_values_does_not_meet_every_target_at_once():
    def expected(height):
        function = {"expression": f"{height}*sum(x^2)", "bounds": [-5, 5], "minimizer": 0}
        sweep = computed(method="cbgd_auto", function=function, m=2, budget=2000, runs=8)
        return view("cells", sweep).items[0].ert

    assert expected(1e-18) == pytest.approx(expected(1), rel=0.2)


@pytest.mark.parametrize(
    "name",
    [
        n
        for n, f in catalogue.functions().items()
        if f.success and f.success.distance and "bbob" not in n
    ],
)
def test_a_functions_own_distance_lies_within_its_basin(name):
    function = catalogue.functions()[name]
    for m in {min(max(m, function.dimensions[0]), function.dimensions[1]) for m in (1, 2, 6)}:
        directions = np.vstack([np.eye(m), np.random.default_rng(0).normal(size=(8, m))])
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        offsets = function.success.distance * np.vstack([directions, -directions])
        # The function falls all the way along the line from each such point to the minimizer.
        lines = function.minimizer + np.linspace(1, 0, 200)[:, None, None] * offsets
        values = function.values(cell(function=name, m=m).landscape, lines.reshape(-1, m))
        rises = np.diff(values.reshape(200, -1), axis=0).max(axis=0) > 0
        for start in lines[0, rises]:  # Failing that, a slow descent gets there.
            descent = {"x0": start, "shift": "none", "lr": 1e-4, "steps": 100_000}
            assert minimize(name, "gd", **descent, stop={"gap": 1e-3}).fun <= 1e-3


RASTRIGIN = "sum(x^2 + 10 - 10*cos(2*pi*x))"


@pytest.mark.parametrize(
    ("expression", "half", "m", "minimizer", "other"),
    [  # Each with a local minimum that is not the lowest.
        (RASTRIGIN + " + 1e9*sum(max(abs(x) - 3, 0)^2)", 5, 5, 0, [0.995, 0, 0, 0, 0]),
        (RASTRIGIN, 100, 5, 0, [0.995, 0, 0, 0, 0]),
        (RASTRIGIN, 600, 2, 0, [0, 0.995]),
        ("1 + sum(x^2)/4000 - prod(cos(x/sqrt(i)))", 600, 2, 0, [3.14, 4.438]),
        ("sum(100*(x[1:] - x[:-1]^2)^2 + (x[:-1] - 1)^2)", 30, 10, 1, [-0.9933] + [0.997] * 9),
        ("sum(cosh(x - 1))", 100, 2, 1, [4, 1]),
    ],
)
@pytest.mark.parametrize("as_callable", [False, True])
def test_a_wide_box_or_a_penalty_does_not_make_a_failure_a_success(
    expression, half, m, minimizer, other, as_callable
):
    def f(x):
        return eval(
            expression.replace("^", "**"),
            vars(np) | {"x": x, "i": np.arange(1, m + 1), "max": np.maximum},
        )

    settings = {"bounds": [(-half, half)] * m, "minimizer": minimizer, "budget": 1}
    assert not minimize(f if as_callable else expression, "cma_es", x0=other, **settings).success
    assert minimize(f, "cma_es", x0=[minimizer + 0.005] * m, **settings).success


def test_on_a_bowl_the_default_limits_are_the_usual_shares():
    for m, minimizer in (1, 0), (1, 5), (3, 1), (30, -5):
        bowl = {
            "expression": f"sum((x - {minimizer})^2)",
            "bounds": [-5, 5],
            "minimizer": minimizer,
        }
        landscape = cell(function=bowl, m=m).landscape
        assert (landscape.near, landscape.good, landscape.low) == (0.01, 0.005, 1e-8)


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_a_success_has_a_runtime_in_any_units(factor):
    bowl = {"expression": f"{factor}*(1 + sum((x - 1)^2))", "bounds": [-5, 5], "minimizer": 1}
    (row,) = view("cells", computed(method="cma_es", function=bowl, m=2, budget=400, runs=8)).items
    assert (row.successes, row.ert_reached) == (8, 8)
    assert 50 < row.ert < 400


@pytest.mark.parametrize("method", ["cma_es", "differential_evolution", "pycma", "scipy"])
def test_a_huge_penalty_costs_no_precision(method):
    def walled(x):
        return (x - 1) @ (x - 1) if abs(x - 1).max() < 2.5 else 1e30

    assert minimize(walled, method, bounds=[(-5, 5)] * 2, budget=5000).fun < 1e-15


def test_each_function_brings_its_own_criterion():
    spec = {"method": "cbo", "function": ["ackley", "levy", "bbob_f15", "pavanelli"], "m": 2}
    first, second = plan(Spec.check(spec)).notes
    assert first == "Success on ackley, levy: distance ≤ 0.5 at the returned point"
    assert second == "Success on bbob_f15, pavanelli: gap ≤ 1e-08 at the returned point"


def test_every_grid_counts_the_runs_that_diverged():
    wild = {"diffusion": "isotropic", "alpha": 30, "dt": 0.01, "sigma": 7.07}
    methods = [{"name": "cbo", "grid": wild}, "gd"]
    sweep = computed(method=methods, function="ackley", m=20, runs=8)
    for metric in ("success_rate", "ert", "steps"):
        note = view("grid", sweep, metric=metric).notes[-1]
        assert note.startswith("8 of 16 runs diverged: every run of cbo on ackley")
    assert view("grid", sweep, method="cbo").notes[1:] == [
        "Every run diverged",
        "Only method = cbo",
    ]


@pytest.fixture(scope="module")
def contradicted():
    """The deeper well is at −1.3008, with −3.5139."""

    @optsweep.function(bounds=(-3, 3), m=1, minimum=-1.0702, minimizer=1.1309, gradient=True)
    def wells(x):
        return (x**4 - 3 * x**2 + x).sum(), 4 * x**3 - 6 * x + 1

    methods = [{"name": "gd", "grid": {"lr": 0.01}}, "sa_peds_auto"]
    with catalogue.including(wells):
        yield computed(method=methods, function="wells", start={"point": 1}, steps=60, runs=4)


def test_figures_that_rest_on_a_wrong_minimum_are_withheld_in_every_view(contradicted):
    only_gd = {"method": "gd"}  # Its own runs never see the deeper well.
    reason = "the stated optimum, of value -1.0702, is wrong, since run"
    for metric in ("success_rate", "ert", "final_gap"):
        found = view("grid", contradicted, metric=metric, **only_gd)
        assert (found.panels[0].values, found.panels[0].blank) == ([[None]], [["withheld"]])
        assert any(
            reason in note and "sa_peds_auto" in note and "-3.5139" in note for note in found.notes
        )
    assert view("compare", contradicted).pairs == []
    assert [series.median for series in view("convergence", contradicted).series] == [
        [],
        [],
    ]
    with pytest.raises(SpecError, match=reason):
        view("ecdf", contradicted)
    for table, columns in (
        ("cells", ["successes", "ert"]),
        ("runs", ["success", "final_gap", "runtime"]),
    ):
        read = pd.read_csv(io.BytesIO(exported("csv", contradicted, table=table)))
        assert read[columns].isna().all(axis=None)


def test_figures_that_do_not_rest_on_it_are_given(contradicted):
    assert rates(contradicted, value=-3) == [0, 1]
    assert rates(contradicted, gap=3) == [1, 1]
    values = view("grid", contradicted, metric="final_value", method="gd").panels[0].values
    assert values == [[pytest.approx(-1.0702, abs=1e-4)]]


@pytest.mark.parametrize("optimum", [{"minimum": -3.51, "minimizer": -1.3}, {"minimizer": -1.3}])
def test_a_rounded_optimum_is_no_contradiction(optimum):
    def wells(x):
        return (x**4 - 3 * x**2 + x).sum()

    assert minimize(wells, bounds=[(-3, 3)], budget=900, **optimum).success
    wrong = minimize(wells, bounds=[(-3, 3)], budget=900, minimum=-3.4)
    assert (wrong.success, wrong.status) == (False, 3)


def test_without_a_minimum_the_ert_and_the_ecdf_are_to_the_value():
    # Each step halves x, so the value at the tth gradient is 9/4ᵗ⁻¹ − 5.
    spec = {"start": {"point": 3}, "grid": {"lr": 0.25}, "steps": 20, "success": {"value": -4.9}}
    function = {"expression": "sum(x^2) - 5", "bounds": [-4, 4]}
    sweep = computed(method="gd", function=function, m=1, runs=3, **spec)
    (row,) = view("cells", sweep).items
    assert (row.ert, row.ert_target, row.ert_target_kind) == (5, -4.9, "value")
    assert view("grid", sweep, metric="ert").notes[0] == "Target: value ≤ -4.9"
    (series,) = view("ecdf", sweep).series
    assert (series.cost, series.share, series.runs) == ([5], [1], 3)


@pytest.mark.parametrize("name", [n for n, f in catalogue.functions().items() if f.has_gradient])
def test_the_default_chains_are_stable_near_every_minimizer(name):
    function = catalogue.functions()[name]
    if function.minimizer is None or name.startswith("bbob"):  # No minimizer serves every run.
        assert function.curvature or name == "network"
        return
    m, radius = min(2, function.dimensions[1]), function.success.distance
    start = {"point": function.minimizer + radius / 5}
    settings = {"function": {"name": name, "shift": "none"}, "m": m, "start": start, "steps": 50}
    assert (
        runs_of(8, method="entropy_sgd", **settings).metrics["final_distance"].max() <= radius / 3
    )
