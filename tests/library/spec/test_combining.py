"""Axes beyond plain lists: of functions and budgets, formulas, zipped and sampled ones."""

import json

import numpy as np
import pytest

from optsweep.core.cell import Job
from optsweep.core.errors import SpecError
from optsweep.engine.run import run
from optsweep.planning.plan import plan
from optsweep.spec.model import Spec
from tests.library.sweeps import computed, exported, view

BASE = {"method": "sa_peds", "function": "rastrigin", "m": 2, "steps": 5, "runs": 8}
LOG = {"log": [1e-3, 10]}


def cells(**spec):
    planned = plan(Spec.check(BASE | spec))
    again = plan(Spec.check(json.loads(planned.spec.model_dump_json(exclude_none=True))))
    assert again.entries == planned.entries
    return [entry.cell for entry in planned.entries]


def test_a_functions_own_dimensions_replace_the_sweeps():
    cluster = {"name": "lennard_jones", "m": [12, 21]}
    found = cells(function=["ackley", cluster, {"name": "levy", "m": 5}], m=[2, 3])
    assert [cell.landscape.m for cell in found] == [2, 3, 12, 21, 5]
    assert (
        found[2:4] == cells(function=cluster, m=None) == cells(function="lennard_jones", m=[12, 21])
    )
    with pytest.raises(SpecError, match=r"function\[0\]\.m: bbob_f1 has m from 2 to 40, not 50"):
        cells(function={"name": "bbob_f1", "m": 50})


@pytest.mark.parametrize(
    ("axis", "singly"),
    [
        ({"budget": [100, 200]}, [{"budget": 100}, {"budget": 200}]),
        ({"noise": [0, 0.5]}, [{}, {"noise": 0.5}]),
        ({"shift": {"each": [1, [1, 2], "none"]}}, [{"shift": s} for s in (1, [1, 2], "none")]),
        ({"shift": {"linear": [1, 2], "num": 2}}, [{"shift": 1}, {"shift": 2}]),
        ({"shift": [1, 2]}, [{"shift": [1, 2]}]),
        ({"params": {"instance": [1, 2]}}, [{"params": {"instance": k}} for k in (1, 2)]),
    ],
)
def test_an_axis_has_the_cells_of_its_single_values(axis, singly):
    def spec(part):
        name = "bbob_f3" if "params" in axis else "rastrigin"
        return part if "budget" in axis else {"function": {"name": name, **part}}

    assert cells(**spec(axis)) == [cell for part in singly for cell in cells(**spec(part))]


def test_formulas_use_each_other_and_defaults():
    found = cells(grid={"sigma": [1, 4], "shrink": "lr/2", "lr": "sigma/100"})
    assert [cell.params["shrink"] for cell in found] == [0.005, 0.02]
    assert found[1] == cells(grid={"sigma": 4, "shrink": 0.02, "lr": 0.04})[0]
    (usual,), (half,) = cells(), cells(grid={"shrink": "sigma/2"})
    assert half.params["shrink"] == usual.params["sigma"] / 2


def test_zipped_axes_move_together_and_make_one_curve():
    spec = {
        "grid": {"lr": [0.1, 0.1, 0.3], "sigma": [1, 2, 3]},
        "zip": ["lr", "sigma"],
        "N": [2, 4],
    }
    found = [(cell.N, cell.params["lr"], cell.params["sigma"]) for cell in cells(**spec)]
    assert found == [(N, *pair) for N in (2, 4) for pair in [(0.1, 1), (0.1, 2), (0.3, 3)]]
    (panel,) = view("curves", computed(**BASE | spec), x="sigma", y="N").panels
    assert plan(Spec.check(BASE | spec)).remarks == [
        "Moving together: (lr, sigma) = (0.1, 1.0), (0.1, 2.0), (0.3, 3.0)"
    ]
    assert panel.runs == [[8] * 3] * 2


def test_a_sample_is_even_and_a_larger_one_reuses_it():
    spec = {"grid": {"lr": LOG, "sigma": {"linear": [0, 1]}}}
    few, many = (cells(**spec, sample=count) for count in (20, 64))
    assert many[:20] == few != cells(**spec, sample=20, seed=1)
    points = [(np.log10(cell.params["lr"]), cell.params["sigma"]) for cell in many]
    counts, *_ = np.histogram2d(*zip(*points, strict=True), 4, [(-3, 1), (0, 1)])
    assert (counts == 4).all()


def test_cells_have_their_median_gaps_and_exports_their_axes():
    sweep = computed(**BASE | {"function": {"name": "rastrigin", "noise": [0, 1]}, "runs": 9})
    for row, member in zip(view("cells", sweep).items, sweep.members, strict=True):
        assert row.final_gap == np.median(run([Job(member.cell, 0, 9)])[0].metrics["final_value"])
    assert view("cells", sweep).to_pandas()["noise"].tolist() == [0, 1]
    assert b'"noise"' in exported("csv", sweep, table="runs").splitlines()[0]


def test_a_gradient_takes_its_weight_of_the_budget():
    spec = {"method": ["lbfgs", "sa_peds", "pso"], "steps": None, "budget": 600, "N": 10}
    sweep = computed(**BASE | spec | {"gradient_weight": 3})
    rows = view("cells", sweep).items
    assert [(r.mean_evaluations, r.mean_gradients) for r in rows] == [(0, 200), (0, 200), (600, 0)]
    assert [row.gradient_weight for row in rows] == [3] * 3


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"grid": {"lr": LOG}}, "give the spec a sample"),
        ({"sample": 8}, "no range is left open"),
        ({"grid": {"lr": [1, 2], "sigma": [1, 2, 3]}, "zip": ["lr", "sigma"]}, "equally many"),
        ({"grid": {"lr": [1, 2]}, "zip": ["lr", "sigam"]}, "sigam"),
        ({"grid": {"lr": "sigma", "sigma": "lr"}}, "depends on itself"),
        ({"grid": {"lr": "sigam/2"}}, "sigam"),
        ({"tune": {"over": {"N": {"log": [2, 64]}}}}, "needs a budget"),
        ({"tune": {"over": {"lr": LOG}}, "grid": {"lr": 1}}, "also gives lr values"),
        ({"tune": {"over": {"rl": LOG}}}, "rl"),
        ({"tune": {"across": ["functoin"]}}, "functoin"),
        ({"tune": {"over": ["N"]}, "budget": 1000}, "and no steps"),
        ({"threshold": {"axis": "N", "from": 1, "to": 8}}, "at least 42 runs"),
        ({"threshold": {"axis": "method", "from": 1, "to": 8}, "runs": 50}, "axis"),
        ({"tune": {"runs": 5}}, "at least 32"),
        ({"tune": {"runs": 10**7}}, "the limit is"),
        ({"threshold": {"axis": "N", "from": 8, "to": 2}}, "from must be below to"),
        (
            {"threshold": {"axis": "N", "from": 1, "to": 8}, "N": 4, "runs": 50},
            "also gives N values",
        ),
        ({"threshold": {"axis": "chi", "from": 1, "to": 8}, "runs": 50}, "chi"),
        ({"threshold": {"axis": "optimizer", "from": 1, "to": 8}, "runs": 50}, "no number"),
        ({"threshold": {"axis": "N", "from": 1, "to": 8}, "tune": {"across": "m"}}, "apart"),
    ],
)
def test_refusals_name_their_cause(spec, cause):
    with pytest.raises(SpecError, match=cause):
        plan(Spec.check(BASE | spec))
