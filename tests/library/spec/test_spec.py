import json

import pytest

from optsweep.core.errors import SpecError
from optsweep.planning.plan import plan
from optsweep.spec.reading import read_spec
from tests.library.cells import cell, cells

BASE = "method: sa_peds\nfunction: ackley\nm: 2\n"


def planned(text):
    return plan(read_spec(text if isinstance(text, bytes) else text.encode()))


def ids(text):
    return [entry.cell.id for entry in planned(text).entries]


@pytest.mark.parametrize(
    ("axis", "values"),
    [
        ("0.5", [0.5]),
        ("[1e-3, 1.0e-3, 0.001, '0.001']", [0.001]),
        ("[1, 1.0, 0.30000000000000004]", [1.0, 0.30000000000000004]),
        ("{linear: [0.8, 1.0], step: 0.1}", [0.8, 0.9, 1.0]),
        ("{linear: [1.0, 0.8], step: -0.1}", [1.0, 0.9, 0.8]),
        ("{linear: [0.1, 0.7], num: 4}", [0.1, 0.3, 0.5, 0.7]),
        ("{log: [1e-5, 1e-1], num: 5}", [1e-5, 1e-4, 1e-3, 1e-2, 1e-1]),
        ("{log: [3, 3], num: 1}", [3.0]),
    ],
)
def test_axis_forms(axis, values):
    entries = planned(f"{BASE}grid: {{lr: {axis}}}").entries
    assert [entry.cell.params["lr"] for entry in entries] == values


def test_whole_axes():
    assert [c.N for c in cells(method="peds", m=2, N=[8, 8.0, "8"])] == [8]
    assert [c.landscape.m for c in cells(m={"log": [1, 128], "num": 8})] == [2**k for k in range(8)]


def test_an_axis_multiplies_only_the_methods_that_use_it():
    methods = ["gd", {"name": "SA-PEDS", "N": 3, "grid": {"lr": 9}}, "Peds"]
    found = cells(method=methods, m=2, N=[4, 8], grid={"lr": [1, 2], "sigma": [5, 6]})
    assert [(c.method, c.N, c.params["lr"], c.params.get("sigma")) for c in found] == [
        *(("gd", None, lr, None) for lr in (1, 2)),
        *(("sa_peds", 3, 9, sigma) for sigma in (5, 6)),
        *(("peds", N, lr, None) for N in (4, 8) for lr in (1, 2)),
    ]


def test_defaults_scale_with_the_box_and_the_run():
    params = cell(method="sa_peds", function="levy", m=2, steps=500).params
    assert params == {"optimizer": "adam", "lr": 0.2, "sigma": 5, "shrink": 0.0125}
    assert cell(method="sa_peds", function="levy", m=2, N=10, budget=5000).params == params


def test_identity_is_what_decides_the_numbers_and_nothing_else():
    same = ["name: other", "runs: 7", "success: {gap: 1}", "steps: 1000", "grid: {optimizer: Adam}"]
    other = ["seed: 1", "N: 21", "steps: 999", "record: {points: 8}", "start: {spread: 1}"]
    assert all(ids(BASE + line) == ids(BASE) for line in same)
    assert len({ids(BASE + line)[0] for line in ["", *other]}) == 6


def test_a_resolved_spec_gives_the_same_cells():
    text = """
        method: [gd, {name: peds, label: mine, grid: {projector: [[1, 0], [0, 1]]}}]
        function: [rastrigin, {expression: sum(x^2), bounds: [-1, 1], minimizer: 0}]
        m: {linear: [1, 3], step: 2}
        N: 2
        runs: {max: 100, ci_width: 0.2}
    """
    assert ids(planned(text).spec.model_dump_json()) == ids(text)
    assert len(ids(text)) == 8


def test_a_resolved_spec_has_its_values_in_canonical_form():
    text = "{method: {name: GD, grid: {optimizer: SGD}}, function: ripple, grid: {lr: ['1', 1]}}"
    spec = planned(text).spec
    assert (spec.method[0].name, spec.method[0].grid) == ("gd", {"optimizer": ["sgd"]})
    assert spec.grid == {"lr": [1.0]}


def test_functions_of_one_name_get_labels_that_tell_them_apart():
    entries = planned("{method: gd, m: 2, function: [levy, {name: levy, rotate: true}]}").entries
    assert [e.axes["function"] for e in entries] == ["levy (rotate=False)", "levy (rotate=True)"]


@pytest.mark.parametrize(
    "saved",
    [
        BASE.replace("\n", "\r\n").encode("utf-8-sig"),
        BASE.encode("utf-16"),
        BASE.replace(" ", "\N{NO-BREAK SPACE}"),
        json.dumps({"method": "SA PEDS", "function": ["Ackley"], "m": [2.0]}, indent="\t"),
        json.dumps({"method": "sa_peds", "function": "ackley", "m": 2}).encode("utf-16"),
        f"---\n{BASE}name: 2027-01-01\ngrid:\nruns: 1e2\n",
    ],
)
def test_a_spec_as_people_save_it(saved):
    assert ids(saved) == ids(BASE)


def expression(**keys):
    function = {"expression": "sum(x**4 - 3*x**2 + x)", "bounds": [-3, 3]} | keys
    return json.dumps({"method": "gd", "m": 4, "function": function})


def test_a_rounded_optimum_gives_the_exact_minimum():
    for keys in ({}, {"minimum": -14.06}):
        landscape = planned(expression(minimizer=-1.3008, **keys)).entries[0].cell.landscape
        assert landscape.minimum == pytest.approx(4 * -3.513905038934789, abs=1e-11)
        assert landscape.minimizer == pytest.approx(-1.3008395659415772, abs=1e-7)


def test_merges_and_names_that_look_like_numbers():
    text = "name: 1.10\nfunction: ripple\nmethod: [&a {name: peds, N: 2}, {<<: *a, N: 3}]"
    assert planned(text).spec.name == "1.10"
    assert [entry.cell.N for entry in planned(text).entries] == [2, 3]


def test_a_budget_leaves_stated_steps_as_they_are():
    found = cells(method="sa_peds", m=2, steps=[1000, 5000], budget=2000)
    assert [(each.steps, each.budget) for each in found] == [(1000, 2000), (5000, 2000)]


HUGE_GRID = (
    "grid: {"
    + ", ".join(f"{p}: {{log: [1, 9], num: 1000}}" for p in ("lr", "sigma", "shrink"))
    + "}"
)
ALIASES = "a0: &a0 [1, 1]\n" + "".join(
    f"a{k}: &a{k} [{f'*a{k - 1}, ' * 9}]\n" for k in range(1, 10)
)
MERGES = "a0: &a0 {b: 1}\n" + "".join(
    f"a{k}: &a{k} {{<<: [{f'*a{k - 1}, ' * 30}]}}\n" for k in range(1, 6)
)
MANY_RANGES = (
    BASE + "grid:\n" + "".join(f"  a{k}: {{linear: [1, 2], num: 9e4}}\n" for k in range(999))
)
BIG_PROJECTOR = json.dumps(
    {"method": "peds", "function": "levy", "m": 1, "N": 100, "runs": 1}
    | {"grid": {"projector": [[0.01] * 100] * 100, "lr": list(range(1, 2000))}}
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("[1]", "expected a mapping"),
        ("method: gd", "function: this is required"),
        ("method: [gd\nm: 2", "line 1"),
        (b"name: caf\xe9", "UTF-8"),
        (BASE + "m: 3", "line 4.*duplicate key 'm'"),
        ('{"m": 1, "m": 2}', "duplicate key 'm'"),
        (BASE + "step: 5", "step: unknown key 'step'; did you mean 'steps'"),
        (BASE + "start: {lo: 1}", r"start.lo: .*did you mean 'low'"),
        (BASE + "grid: {sigm: 1}", r"grid.sigm: .*did you mean 'sigma'"),
        (BASE + "grid: {N: 1}", "move it out of grid"),
        (BASE + "grid: {lr: -1}", "grid.lr: must be above 0"),
        (BASE + "grid: {lr: .nan}", "grid.lr: expected a finite number"),
        (BASE + "grid: {lr: true}", "grid.lr: expected a finite number"),
        (BASE + "grid: {lr: []}", "grid.lr: an axis needs"),
        (BASE + "grid:\n  lr: 0,01", "grid.lr: expected a finite number such as 0.5, not '0,01'"),
        (BASE + "grid: {lr: {linear: [0, 1], step: 0.3}}", "do not land on 1"),
        (BASE + "grid: {lr: {log: [0, 1], num: 3}}", r"grid.lr.log\[0\]: should be greater than 0"),
        (BASE + "grid: {optimizer: adma}", "did you mean 'adam'"),
        (BASE + "N: 2.5", "N: expected a whole number"),
        (BASE + "N: [4, 0]", r"N\[1\]: expected 1 to .* not 0"),
        (BASE + "N: m/4", "N: m/4 is 0.5 at m = 2; expected 1 to"),
        (BASE + "steps: 10*log(m)", "steps: .* is 6.93147 at m = 2; make it whole with floor"),
        (BASE + "budget: 1000*D", "budget: .*'D'.*choose from .*m"),
        (BASE + "budget: 1000m", "budget: "),
        (BASE + "budget: 10,000*m", "budget: "),
        (BASE + "budget: 1e12*m", "budget: .* expected 1 to"),
        (BASE + "budget: m/0", "budget: "),
        (BASE + "budget: x*m", "budget: "),
        (BASE + "runs: 0", "runs: expected 1 to"),
        (BASE + "runs: {max: 10}", "runs.ci_width: this is required"),
        (BASE + "seed: -1", "seed: should be greater"),
        (BASE + 'name: "a\\0b"', "name: expected one line"),
        ('{"method": "gd", "function": "levy", "\\ud800": 1}', "surrogate"),
        (BASE + "budget: 5", "budget: one step of sa_peds takes 20"),
        (BASE + "start: {point: [1, 2, 3]}", "start.point: this has 3 coordinates, but m is 2"),
        (BASE + "start: {low: 2, high: 1}", "start: low"),
        (BASE + "success: {gap: 1, value: 2}", "success: give exactly one"),
        ("{method: sapedz, function: ackley, m: 2}", r"method\[0\].name: .*did you mean 'sa_peds'"),
        ("{method: gd, function: ackley}", "m: this is required"),
        ("{method: gd, function: rosenbrock, m: 1}", "rosenbrock has m from 2"),
        (
            "{method: peds, function: levy, m: 1, grid: {projector: 3}}",
            "do not form 3 equal groups",
        ),
        ("{method: peds, function: levy, m: 1, grid: {projector: [[2]]}}", "not a projector"),
        (expression(minimizer=1.1309), r"minimizer: the formula contradicts .*-14.05"),
        (expression(minimizer=-1), "minimizer: the formula contradicts"),
        (expression(minimizer=-1.3008, minimum=-3.5139), "minimum: at m = 4 the formula is -14.05"),
        (expression(minimum=0), "minimum: the formula contradicts"),
        (BASE + HUGE_GRID, "1,000,000,000 cells; the limit is 100,000"),
        (BASE + "grid: {lr: {linear: [0, 1], step: 1e-15}}", "the limit is 100,000"),
        (BASE + "N: [1, 2]\nruns: 6e6", "12,000,000 runs in all; the limit is 10,000,000"),
        (BASE.replace("m: 2", "m: 10001"), "to 10,000, not 10,001"),
        (BASE.replace("m: 2", "m: 10000") + "N: 5000", "MB of memory"),
        (BASE.replace("m: 2", "m: 9000") + "runs: 1e7", "GB of results"),
        (BASE + "steps: 1e9", "evaluations a run"),
        (BASE + "#" * 2**20, "over the limit"),
        (ALIASES, "aliases expand"),
        (MERGES, "aliases expand"),
        (BASE + "start: {<<: {low: 0}, high: 1, high: 2}", "duplicate key 'high'"),
        ('m: !!int ""', "not YAML"),
        (MANY_RANGES, "the ranges have over 200,000 values"),
        (BIG_PROJECTOR, "numbers in its cells' vectors"),
        (BASE.replace("sa_peds", "[gd, {name: peds, label: gd}]"), "another method has the label"),
        (BASE.replace("sa_peds", "{name: gd, grid: {lr: 1}}") + "grid: {lr: abc}", "^grid.lr"),
        (expression(expression="sum((x - 2)^2)", bounds=[-500, 500], minimizer=-2), "contradicts"),
        (expression(expression="1e3 + sum(x^4 - 3*x^2 + x)", minimizer=1.1309), "contradicts"),
        (
            expression(expression="sum(x^2 - x^4/20)", minimizer=0, shift="random", confined=False),
            "uncovers",
        ),
        ("[" * 50_000, "not YAML or JSON"),
        ("a: &a [*a]", "nested too deeply"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_a_refusal_names_the_place_and_the_cause(text, message):
    with pytest.raises(SpecError, match=message):
        planned(text)


def test_sizes_may_be_formulas_over_m_and_are_then_the_cells_of_their_numbers():
    found = cells(method="cbo", m=[2, 5], N=["2 * m", "2*m", 4], steps="m^2", budget="1e3 × m")
    sizes = [(case.N, case.steps, case.budget) for case in found]
    assert sizes == [(4, 4, 2000), (4, 4, 2000), (10, 25, 5000), (4, 25, 5000)]
    assert found[2].id == cell(method="cbo", m=5, N=10, steps=25, budget=5000).id
    assert cell(method={"name": "pso", "N": "10 + floor(2*sqrt(m))"}, m=10).N == 16


def test_a_budget_pays_for_the_set_up_and_for_what_a_step_really_costs():
    assert cell(method="annealing", m=2, N=20, budget=100).steps == 4
    assert cell(method="exact_descent", function="quadratic", m=2, budget=2000).steps == 2000
    with pytest.raises(SpecError, match="MB of memory"):
        cell(method="differential_evolution", m=2000, grid={"popsize": 10**6})
