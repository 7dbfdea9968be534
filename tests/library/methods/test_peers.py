"""The baselines against the libraries that define them."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import peers
from optsweep.core.cell import Job
from optsweep.engine.run import run
from tests.library.cells import cell


def pycma_run(f, x0, cell, rng):
    """One run of pycma's own IPOP. Return what it spent, and whether it reached the gap."""
    import cma

    starts, found = [x0], []
    (low, high), m = cell.landscape.bounds, cell.landscape.m

    def population(points):
        found.extend(values := f(np.array(points)).tolist())
        return values

    options = {
        "tolx": 1e-12 * (high - low),
        "tolxstagnation": [1e-10 * (high - low), 20, 0.1],
        "popsize": cell.params["popsize"],
        "ftarget": cell.stop_gap,
        "maxfevals": cell.budget,
        "eval_final_mean": False,
        "randn": lambda *shape: rng.standard_normal(shape),
        "seed": np.nan,
        "verbose": -10,
    }
    cma.fmin2(
        None,
        lambda: starts.pop() if starts else rng.uniform(low, high, m),
        cell.params["sigma0"],
        options,
        parallel_objective=population,
        restarts=20,
        incpopsize=cell.params["growth"],
    )
    return min(len(found), cell.budget), min(found[: cell.budget]) <= cell.stop_gap


def test_pycma_is_that_librarys_own_ipop_given_the_same_random_numbers():
    function = {"name": "rastrigin", "rotate": True}
    case = cell(method="pycma", function=function, m=2, budget=4000, stop={"gap": 1e-3})
    metrics = run([Job(case, 0, 3)])[0].metrics
    assert metrics["evaluations"].max() > 1000, "no run needed a restart"
    for index, (optimum, rotation, start) in enumerate(zip(*peers.problems(case, 3), strict=True)):
        rng = np.random.Generator(np.random.Philox(np.random.SeedSequence(0, spawn_key=(index,))))
        spent, reached = pycma_run(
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
