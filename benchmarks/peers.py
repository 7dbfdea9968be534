"""optsweep beside the libraries that its baselines answer to: the same results, and how quickly.

    python -m benchmarks.peers [quick]

Ours is timed from submission to stored result, on a warm server, times the number of cores. A peer
runs here on one thread, with the same settings, instances and starts, and its own random numbers.
`cma_es` is compared by the time of an evaluation, as the two sides' runs differ in length.
"""

import io
import sys
import time

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks import harness
from benchmarks.harness import CORES, row, table
from benchmarks.reference.functions import FUNCTIONS
from optsweep import catalogue
from optsweep.engine.batch import start_points
from optsweep.engine.instances import Instances
from optsweep.spec.model import Spec
from optsweep.spec.plan import plan


def plain(cell):
    """The cell's function in NumPy, unshifted."""
    function = FUNCTIONS[cell.landscape.name](cell.landscape, 0, np.random.default_rng(0))
    return lambda x: function.f(x)[..., 0]


def problems(cell, runs):
    """Each run's optimum (runs, 1, m), its rotation or None, and its start."""
    lanes = np.arange(-(-runs // 8) * 8, dtype=np.uint64)
    met = Instances(catalogue.function_of(cell.landscape), cell.landscape, cell.seed, lanes)
    matrices = met.rotations.matrices if met.rotations else None
    parts = met.optimum, matrices, start_points(cell, met, cell.N)
    return [None if part is None else np.ascontiguousarray(part[:runs]) for part in parts]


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


def pycma_runs(cell, runs):
    f, rng = plain(cell), np.random.default_rng(0)
    results = [
        pycma_run(lambda x, o=optimum, q=rotation: f((x - o) @ q.T), start[0], cell, rng)
        for optimum, rotation, start in zip(*problems(cell, runs), strict=True)
    ]
    return tuple(map(np.array, zip(*results, strict=True)))


def cbx_runs(cell, runs, batch=None):
    """CBXpy with its own batch of runs, and nothing tracked. Return each run's lowest end value."""
    from cbx.dynamics import CBO

    f, params, ends = plain(cell), cell.params, []
    optima, _, starts = problems(cell, runs)
    for first in range(0, runs, batch or runs):
        optimum, x = (part[first : first + (batch or runs)] for part in (optima, starts))
        dynamic = CBO(
            lambda x, optimum=optimum: f(x - optimum),
            f_dim="3D",
            x=x,
            noise=params["diffusion"],
            lamda=params["lam"],
            **{name: params[name] for name in ("alpha", "sigma", "dt")},
            max_it=cell.steps,
            check_f_dims=False,
            track_args={"names": []},
            post_process=lambda dynamic: None,
            verbosity=0,
            seed=first,
        )
        dynamic.optimize(sched=None)
        ends.append(f(dynamic.x - optimum).min(axis=1))
    return np.concatenate(ends)


def ert_ratio(ours, theirs):
    """The ratio of two ERTs, each from (spent, reached), with a 95% bootstrap interval."""
    rng, erts = np.random.default_rng(0), []
    for spent, reached in (ours, theirs):
        picks = np.vstack(
            [np.arange(len(spent)), rng.integers(len(spent), size=(4000, len(spent)))]
        )
        erts.append(spent[picks].sum(axis=1) / np.maximum(reached[picks].sum(axis=1), 1e-9))
    ratios = erts[0] / erts[1]
    return ratios[0], *np.quantile(ratios[1:], [0.025, 0.975])


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def served(client, spec):
    """Return a spec's cell, its runs as the service stored them, and the core-seconds they took."""
    warming = spec | {"runs": 8 * CORES, "budget": 1000}
    harness.sweep_seconds(client, **warming)
    seconds, sweep = harness.sweep_seconds(client, **spec)
    runs = pd.read_parquet(io.BytesIO(b"".join(sweep.stream("parquet", table="runs"))))
    return plan(Spec.check(sweep.spec)).entries[0].cell, runs, seconds * CORES


def compare_cma_es(client, function, m, runs):
    spec = {
        "method": "cma_es",
        "function": {"name": function, "rotate": True},
        "m": m,
        "budget": 20_000 * m,
        "runs": runs,
        "stop": {"gap": 1e-3},
        "success": {"gap": 1e-3},
    }
    cell, stored, seconds = served(client, spec)
    ours = stored["evaluations"].to_numpy(), stored["success"].to_numpy()
    theirs, their_seconds = timed(pycma_runs, cell, runs)
    speed = (their_seconds / theirs[0].sum()) / (seconds / ours[0].sum())
    erts = " against ".join(
        f"{spent.sum() / reached.sum():,.0f}" for spent, reached in (ours, theirs)
    )
    agreement = "ERT {}, ratio {:.2f} ({:.2f} to {:.2f})".format(erts, *ert_ratio(ours, theirs))
    return f"cma_es, {function}, m = {m}, {runs} runs", "pycma", f"{speed:.2f}×", agreement


def compare_cbo(client, m, N, runs, steps=200):
    spec = {"method": "cbo", "function": "ackley", "m": m, "N": N, "runs": runs, "steps": steps}
    cell, stored, seconds = served(client, spec)
    # CBXpy is given the quickest of some batch sizes, on a share of the runs.
    share = max(runs // 16, 8)
    batches = {min(max(numbers // (m * N), 1), share) for numbers in (2**14, 2**17)}
    theirs, their_seconds = min(
        (timed(cbx_runs, cell, share, b) for b in batches), key=lambda t: t[1]
    )
    ours = stored["lowest_value"].to_numpy()
    agreement = (
        f"median lowest value {np.median(ours):.3g} against {np.median(theirs):.3g}, "
        f"Mann-Whitney p = {stats.mannwhitneyu(ours, theirs).pvalue:.2f}"
    )
    speed = (their_seconds / share) / (seconds / runs)
    return f"cbo, ackley, m = {m}, N = {N}, {runs} runs", "CBXpy", f"{speed:.1f}×", agreement


def main(part=1):
    import cbx  # noqa: F401 (Importing is not part of a peer's time.)
    import cma  # noqa: F401

    table("Beside pycma and CBXpy, per core", "work", "beside", "speed", "agreement")
    with harness.service() as (_, client), threadpool_limits(1):
        for function, m, runs in [("ackley", 10, 64), ("ackley", 32, 24), ("rastrigin", 2, 96)]:
            row(*compare_cma_es(client, function, m, runs // part))
        for m, N, runs in [(2, 20, 64_000), (10, 20, 24_000), (128, 20, 2048), (128, 128, 320)]:
            row(*compare_cbo(client, m, N, runs // part))


if __name__ == "__main__":
    main(part=16 if "quick" in sys.argv[1:] else 1)
