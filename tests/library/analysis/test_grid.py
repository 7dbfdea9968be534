import math

import numpy as np
import pytest

from optsweep.analysis.labels import figure, percent
from optsweep.analysis.queries import Query
from optsweep.core.errors import SpecError
from tests.library.sweeps import held, invented, view

SLIDES = {
    "method": [
        {"name": "restart", "grid": {"optimizer": "sgd"}},
        {"name": "sa_peds", "grid": {"optimizer": "adam", "sigma": 10}},
    ],
    "function": "ackley",
    "m": [4, 2],
    "N": [1, 2, 3],
    "runs": 20,
}


def counting(entry):
    """A cell succeeds m·N times in 20, and once more if it is sa_peds."""
    count = entry.axes["m"] * entry.axes.get("N", 0) + (entry.cell.method == "sa_peds")
    return invented(
        np.arange(20) < count, hits=[(0, 10)] * 5 + [(0, 0)] * 15, gradients=100, steps=7
    )


def sweep(**changes):
    return held(SLIDES | changes, counting)


def test_each_method_gets_an_n_by_m_panel():
    found = view("grid", sweep())
    assert (found.x, found.y) == ("N", "m")
    assert [panel.title for panel in found.panels] == ["restart on ackley", "sa_peds on ackley"]
    first = found.panels[0]
    assert (first.x, first.y) == ([1, 2, 3], [2, 4])
    assert first.values == [[0.1, 0.2, 0.3], [0.2, 0.4, 0.6]]


@pytest.mark.parametrize(
    ("changes", "axes", "panels"),
    [
        ({"method": "gd", "m": 2}, ("function", "method"), 1),
        ({"m": 2, "N": 2}, ("function", "method"), 1),
        ({"m": 2}, ("N", "method"), 1),
        ({"N": 2}, ("m", "method"), 1),
        ({"N": 2, "grid": {"lr": [0.1, 0.2]}}, ("lr", "m"), 2),
        ({"N": 2, "m": 2, "function": ["ackley", "levy"]}, ("function", "method"), 1),
    ],
)
def test_default_axes_are_those_that_vary(changes, axes, panels):
    found = view("grid", sweep(**changes))
    assert ((found.x, found.y), len(found.panels)) == (axes, panels)


@pytest.mark.parametrize("x", ["N", "m", "method", "function", "lr", "sigma", "optimizer", "steps"])
@pytest.mark.parametrize("y", [None, "method", "N"])
def test_every_cell_has_a_square_whatever_the_axes(x, y):
    methods = [
        "gd",
        {"name": "peds", "N": 5, "grid": {"lr": 0.3, "alpha": [0, 1]}},
        {"name": "sa_peds", "grid": {"sigma": [1, 2], "optimizer": ["sgd", "adam"]}},
    ]
    mixed = sweep(method=methods, function=["ackley", "levy"], grid={"lr": [0.1, 0.1000000001]})
    found = view("grid", mixed, x=x, y=None if x == y else y)
    shown = {square.cell for panel in found.panels for square in panel.squares()}
    assert shown - {None} == {member.id for member in mixed.members}
    assert len({panel.title for panel in found.panels}) == len(found.panels)
    assert found.to_xarray().count() >= len(mixed.members)


def test_a_method_that_ignores_an_axis_joins_each_of_its_panels():
    found = view("grid", sweep(method=["gd", "restart"]), x="m", y="method")
    assert [(panel.title, panel.y) for panel in found.panels] == [
        (f"ackley, N = {n}", ["gd", "restart"]) for n in (1, 2, 3)
    ]


def test_missing_and_failed_cells_are_not_zero():
    broken = held(
        SLIDES | {"method": "restart", "m": 2},
        lambda entry: None if entry.axes["N"] == 1 else invented([0] * 3),
        errors=lambda axes: "boom" if axes["N"] == 2 else None,
    )
    (panel,) = view("grid", broken).panels
    assert (panel.values, panel.blank) == ([[None, None, 0]], [["missing", "error", None]])
    assert view("grid", broken, metric="ert").panels[0].blank == [["missing", "error", "infinite"]]
    assert view("cells", broken).items[0].success_rate is None


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"metric": "ert"}, (5 * 10 + 15 * 100) / 5),
        ({"metric": "ert", "gradient_weight": "m"}, 2 * 310),
        ({"metric": "evaluations", "gradient_weight": 3}, 300),
        ({"metric": "steps"}, 7),
        ({"metric": "final_gap"}, 9),
        ({"metric": "divergence_rate"}, 0),
        ({"distance": 10}, 1),
        ({"value": -1}, 0),
    ],
)
def test_metrics_by_hand(query, expected):
    assert view("grid", sweep(), **query).panels[0].values[0][0] == expected


def test_under_a_value_an_unknown_minimum_gives_no_gap():
    function = {"expression": "sum(x**2)", "bounds": [-1, 1]}
    unknown = sweep(function=function, success={"value": 1})
    assert view("grid", unknown, metric="final_gap").panels[0].blank[0][0] == "undefined"


def test_filters_keep_methods_that_ignore_the_axis():
    kept = Query(N=[1, 3], m="2.0", method=["gd", "SA-PEDS"]).select(
        sweep(method=["gd", "sa_peds"])
    )
    assert [(m.cell.method, m.cell.N) for m in kept.members] == [
        ("gd", None),
        ("sa_peds", 1),
        ("sa_peds", 3),
    ]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"x": "n"}, "x: unknown axis 'n'; did you mean 'N'"),
        ({"metrik": "ert"}, "unknown axis 'metrik'"),
        ({"m": 3}, "unknown m '3'; choose from 4, 2"),
        ({"where": "m"}, "expected axis=value"),
        ({"method": "restart", "optimizer": "adam"}, "no cell matches"),
        ({"gap": 1, "distance": 1}, "exactly one"),
        ({"best_over": "m"}, "not a method's parameter"),
        ({"best_over": "N", "x": "N"}, "both shown and tuned"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(query, message):
    with pytest.raises(SpecError, match=message):
        view("grid", sweep(), **query)


def test_the_best_cell_is_chosen_on_even_runs_and_judged_on_odd_ones():
    patterns = {0.1: [1, 0] * 9 + [1, 1], 0.2: [0, 1] + [1, 1] * 9}
    spec = SLIDES | {"method": "gd", "m": 2, "grid": {"lr": [0.1, 0.2]}}
    found = view("grid", held(spec, lambda e: invented(patterns[e.axes["lr"]])), best_over="lr")
    (square,) = found.panels[0].squares()
    assert (square.chosen, square.value, square.runs) == ({"lr": 0.1}, 0.1, 10)
    assert found.tuned == ["lr"]
    assert "Tuned" in found.notes[-2]
    assert found.notes[-1] == "Winner for gd: lr = 0.1"


def test_a_caption_names_the_usual_winner_and_the_exceptions():
    def runs(entry):
        return invented([(entry.axes["lr"] == 2) == (entry.axes["m"] == 3)] * 4)

    spec = SLIDES | {"method": "gd", "m": [1, 2, 3], "grid": {"lr": [1, 2]}}
    found = view("curves", held(spec, runs), best_over="lr")
    assert found.notes[-1] == "Winner for gd: lr = 1, but lr = 2 at m = 3"


def test_tuning_among_equal_cells_does_not_flatter():
    rng = np.random.default_rng(0)
    spec = SLIDES | {"method": "gd", "m": list(range(1, 31)), "grid": {"lr": list(range(1, 9))}}
    coins = held(spec, lambda _: invented(rng.random(20) < 0.5), batch=20)
    assert view("grid", coins).to_xarray().max("lr").mean() > 0.62
    assert abs(view("grid", coins, best_over="lr").to_xarray().mean() - 0.5) < 0.08


def test_curves_and_scaling_have_a_curve_for_each_method():
    found = view("curves", sweep())
    assert (found.x, found.y) == ("N", "method")
    found = view("scaling", sweep(), N=2)
    assert (found.x, found.y, found.panels[0].values) == ("m", "method", [[310, 310]] * 2)


def test_a_grid_as_a_labelled_array_and_a_table():
    found = view("grid", sweep())
    array = found.to_xarray()
    assert array.dims == ("method", "m", "N")
    point = array.loc["sa_peds", 4, 3]
    assert point.ci_low < point == 13 / 20 < point.ci_high
    assert str(found).startswith("Success rate\nSuccess: distance ≤ 0.5 at the returned point\n")
    table = found.to_pandas().set_index(["method", "m", "N"])
    assert table.loc[("sa_peds", 4, 3), "success_rate"] == 13 / 20


def test_numbers_are_not_rounded_into_certainty():
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]
    numbers = [0, 1.234e-9, 999.7, 123456, math.inf]
    assert list(map(figure, numbers)) == ["0", "1.2e−9", "1,000", "1.2e5", "∞"]
