"""The baselines against the libraries that define them."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import peers
from optsweep.core.cell import Job
from optsweep.engine.run import run
from tests.library.cells import cell


def test_pycma_is_that_librarys_own_ipop_given_the_same_random_numbers():
    function = {"name": "rastrigin", "rotate": True}
    case = cell(method="pycma", function=function, m=2, budget=4000, stop={"gap": 1e-3})
    metrics = run([Job(case, 0, 3)])[0].metrics
    assert metrics["evaluations"].max() > 1000, "no run needed a restart"
    for index, (optimum, rotation, start) in enumerate(zip(*peers.problems(case, 3), strict=True)):
        rng = np.random.Generator(np.random.Philox(np.random.SeedSequence(0, spawn_key=(index,))))
        spent, reached = peers.pycma_run(
            lambda x, o=optimum, q=rotation: peers.plain(case)((x - o) @ q.T), start[0], case, rng
        )
        assert spent == metrics["evaluations"][index]
        assert reached == (metrics["final_value"][index] <= 1e-3)


@pytest.mark.parametrize("diffusion", ["anisotropic", "isotropic"])
def test_cbo_ends_as_cbxpy_does(diffusion):
    def ends(sigma):
        case = cell(
            method="cbo", m=4, N=20, steps=60, grid={"diffusion": diffusion, "sigma": sigma}
        )
        return case, run([Job(case, 0, 600)])[0].metrics["lowest_value"]

    case, ours = ends(1.0)
    theirs = peers.cbx_runs(case, 600)
    assert stats.ks_2samp(ours, theirs).pvalue > 0.01
    assert stats.ks_2samp(ends(0.8)[1], theirs).pvalue < 0.01, "the test has no power"
