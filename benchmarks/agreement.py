"""The standard methods beside their libraries and the published runs: do they search as well?

    python -m benchmarks.agreement [published] [libraries]

These count evaluations, so a busy machine does not change them.
"""

from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.harness import row, run_parts, table
from benchmarks.libraries import CONSTRICTED, Case, minion_on
from benchmarks.steps import only_cell
from optsweep import catalogue
from optsweep.core.cell import Job
from optsweep.engine.instances import values_at
from optsweep.engine.run import run
from optsweep.methods.pso import Pso

PUBLISHED = pd.read_csv(Path(__file__).with_name("bbob_published.csv"), comment="#")
#: Each method's library: one of optsweep's wrappers, or a class of minionpy with its options.
LIBRARIES = {
    "cma_es": {"name": "pycma"},
    **{
        name: {"name": "scipy", "grid": {"solver": name}}
        for name in ("differential_evolution", "lbfgs", "basin_hopping")
    },
    "lshade": partial(minion_on, algorithm="LSHADE", x_tol=-1.0),
    **dict.fromkeys(["pso", "thrown_pso"], partial(minion_on, algorithm="PSO", **CONSTRICTED)),
}


class ThrownPso(Pso):
    """Its particles start with random velocities, as minionpy's do."""

    name = "thrown_pso"

    def init(self, state, problem, noise):
        width = problem.high - problem.low
        V = noise.uniform(-width, width, count=self.N)
        return super().init(state, problem, noise).replace(V=V)


def published_ratios(m, runs, functions=range(1, 25)):
    """Return our ERT over that of IPOP-ACTCMA-ES, with its start box and its step size."""
    spec = {"method": "cma_es", "m": m, "start": {"low": -4, "high": 4}, "grid": {"sigma0": 2}}
    ratios = {}
    for _, number, _, theirs in PUBLISHED.query("m == @m and function in @functions").itertuples():
        budget = {"budget": max(10_000, round(20 * theirs)), "stop": {"gap": 1e-8}}
        cell = only_cell(spec | budget | {"function": f"bbob_f{number}"})
        (found,) = run([Job(cell, 0, runs)])
        hits = found.hits[:, -1, 0]
        ert = np.where(hits, hits, found.metrics["evaluations"]).sum() / np.count_nonzero(hits)
        ratios[number] = ert / theirs
    return ratios


def published():
    columns = "m", "functions", "geometric mean", "least", "most"
    table("The ERT of `cma_es` over the published one, 256 runs each", *columns)
    for m in 5, 10:
        ratios = published_ratios(m, 256)
        ends = (
            f"{ratios[k]:.2f} (f{k})" for k in (end(ratios, key=ratios.get) for end in (min, max))
        )
        row(m, len(ratios), f"{geometric_mean(ratios.values()):.2f}", *ends)


@catalogue.including(ThrownPso)
def best_values(method, function, m, budget, runs, **grid):
    """Return the best values of our runs, and of the library's on the same instances."""
    spec = {"function": function, "m": m, "budget": budget, "grid": grid}
    cell, library = only_cell(spec | {"method": method}), LIBRARIES[method]
    ours = run([Job(cell, 0, 8 * runs)])[0].metrics["best_value"]
    if isinstance(library, dict):
        wrapped = only_cell(spec | {"method": library})
        return ours, run([Job(wrapped, 0, runs)])[0].metrics["best_value"]
    case = Case(function, m, *cell.landscape.bounds, budget, cell.N or cell.params["popsize"])
    functions = (partial(values_at, cell.landscape, 0, k) for k in range(runs))
    return ours, np.array([library(f, case, k + 1)[1] for k, f in enumerate(functions)])


def chance_of_lower(ours, theirs):
    """Return how often our run ends lower than theirs, and Mann and Whitney's p. 1e-8 is 0."""
    ours, theirs = (np.round(np.maximum(values, 1e-8), 10) for values in (ours, theirs))
    test = stats.mannwhitneyu(theirs, ours)
    return test.statistic / (len(ours) * len(theirs)), np.nan_to_num(test.pvalue, nan=1.0)


def libraries(methods=tuple(LIBRARIES)):
    functions = "ackley", "griewank", "schwefel", "bbob_f17", "bbob_f21"
    table("How often our run ends lower than the library's (p)", "method", *functions)
    for method in methods:
        budget = 3000 if method in ("differential_evolution", "lshade") else 1000
        found = (chance_of_lower(*best_values(method, f, 6, budget, 100)) for f in functions)
        row(f"`{method}`", *(f"{share:.0%} ({p:.1g})" for share, p in found))


if __name__ == "__main__":
    run_parts([published, libraries])
