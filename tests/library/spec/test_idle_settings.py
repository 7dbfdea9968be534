"""Settings that a cell has no use for are not presented as if it had."""

import pytest

from optsweep import minimize
from optsweep.planning.plan import plan
from optsweep.spec.model import Spec
from tests.library.cells import cell
from tests.library.sweeps import computed, view

NOISY = {"expression": "sum(x^2)", "bounds": [-1, 1], "minimum": 0, "noise": 5}


@pytest.mark.parametrize("method", ["annealing", "cma_es"])
def test_a_stop_gap_ends_no_noisy_run(method):
    spec = {"method": method, "function": NOISY, "m": 2, "budget": 5000}
    assert cell(**spec, stop={"gap": 0.01}) == cell(**spec)
    (remark,) = plan(Spec.check(spec | {"stop": {"gap": 0.01}})).remarks
    assert "ends no run" in remark
    result = minimize(NOISY, method, m=2, budget=500, stop={"gap": 0.5})
    assert result.nfev == 500
    assert "stop gap was not used" in result.message


def test_a_method_with_its_own_population_has_no_N_unless_that_sets_its_budget():
    spec = {"method": "cma_es", "function": "ackley", "m": 2, "steps": 5}
    planned = plan(Spec.check(spec))
    (entry,) = planned.entries
    assert (entry.cell.N, entry.cell.budget, planned.remarks) == (None, 100, [])
    assert "N" not in entry.axes
    planned = plan(Spec.check(spec | {"N": 7}))
    assert planned.entries[0].cell.budget == 35
    assert planned.remarks == [
        "N is not the population of cma_es: it sets its budget, of steps × N"
    ]


@pytest.mark.parametrize("name", ["grid", "convergence", "ecdf", "compare"])
def test_a_panel_does_not_give_one_methods_N_to_another(name):
    sweep = computed(method=["pso", "cma_es"], function="ackley", m=2, runs=4, budget=100)
    assert "N = 20" not in view(name, sweep).model_dump_json()
    assert "N" not in view("grid", sweep).to_pandas()
