import numpy as np
import pytest

from optsweep import SpecError
from optsweep.core.cell import Job
from optsweep.engine.instances import minimizer_of, values_at
from optsweep.engine.run import run
from optsweep.functions import bbob
from tests.library.cells import assert_identical, cell

cocoex = pytest.importorskip("cocoex")


@pytest.mark.parametrize("number", range(1, 25))
def test_run_k_meets_the_suites_instance_less_its_optimum(number):
    landscape = cell(method="cbo", function=f"bbob_f{number}", m=5).landscape
    suite = cocoex.Suite("bbob", "instances: 4", f"dimensions: 5 function_indices: {number}")
    problem, x = suite[0], np.random.default_rng(0).uniform(-5, 5, (9, 5))
    offsets = [problem(point) for point in x] - values_at(landscape, 0, 3, x)
    np.testing.assert_allclose(offsets, offsets[0], atol=1e-5)
    if number != 5:
        best = minimizer_of(landscape, 0, 3)
        assert values_at(landscape, 0, 3, best[None]) == 0
        assert problem(best) == pytest.approx(offsets[0], abs=1e-5)
    problem.free()


def test_a_run_is_the_same_alone_and_in_a_batch():
    case = cell(method="cbo", function="bbob_f1", m=2, steps=60, stop={"gap": 0.01})
    (together,) = run([Job(case, 0, 30)])
    assert_identical(run([Job(case, 21, 1)])[0], together.part(slice(21, 22), 21))
    # The sphere's value is its squared distance.
    metrics = together.metrics
    np.testing.assert_allclose(metrics["final_value"], metrics["final_distance"] ** 2, atol=1e-9)


def test_an_instance_can_be_fixed():
    fixed = cell(method="cbo", function={"name": "bbob_f1", "params": {"instance": 4}}, m=2)
    usual = cell(method="cbo", function="bbob_f1", m=2)
    assert (minimizer_of(fixed.landscape, 9, 9) == minimizer_of(usual.landscape, 0, 3)).all()


def test_what_coco_cannot_do_is_refused(monkeypatch):
    with pytest.raises(SpecError, match="m from 2 to 40"):
        cell(method="cbo", function="bbob_f10", m=64)
    with pytest.raises(SpecError, match="instance is from 1"):
        cell(method="cbo", function={"name": "bbob_f1", "params": {"instance": 1.5}}, m=2)
    monkeypatch.setattr(bbob, "_coco_version", lambda: None)
    with pytest.raises(SpecError, match=r"optsweep\[bbob\]"):
        cell(method="cbo", function="bbob_f1", m=2)
