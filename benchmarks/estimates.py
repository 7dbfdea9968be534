"""Estimates beside the time that a worker takes, in every case of the breadth benchmark.

    python -m benchmarks.estimates [compare] [fit]

Each case is timed with 8 runs, and with a full batch. `fit` prints the table of `engine/timing.py`.
"""

import itertools
import sys
from functools import cache

import numpy as np
from scipy.optimize import least_squares

from benchmarks.breadth import CORNERS, SAMPLING, batched, breadth_spec
from benchmarks.harness import row, run_parts, table
from benchmarks.reference.functions import FUNCTIONS
from benchmarks.steps import SHAPES, only_cell
from optsweep import Search, catalogue
from optsweep.codec import decode
from optsweep.core.cell import Job
from optsweep.engine import timing
from optsweep.engine.cost import Sizes
from optsweep_workers.task import compute


def specs(method):
    if catalogue.methods()[method].whole_run:
        long = (
            issubclass(catalogue.methods()[method], Search)
            and not catalogue.methods()[method].uses_gradient
        )
        for m, budget in itertools.product((2, 10, 32), [1500, "500*m"][: 1 + long]):
            yield breadth_spec(method, "rastrigin", m) | {"budget": budget}
        return
    yield from (breadth_spec(method, function) for function in FUNCTIONS)
    yield from (breadth_spec(method, "rastrigin", **corner) for corner in CORNERS.values())
    yield from (breadth_spec(method, "ackley", m, N) for m, N in SHAPES if method in SAMPLING)


@cache
def timed(method):
    """Each case's cell, runs and seconds. Runs that diverge are scaled to their full length."""
    cases = []
    for cell in map(only_cell, specs(method)):
        for runs in {8, max(Sizes(cell).block, 8)}:
            (batches,), seconds = compute([Job(cell, 0, runs)], ())
            steps = np.mean([decode(batch).metrics["steps"].mean() for batch in batches])
            cases.append((cell, runs, seconds[cell.shape] * cell.steps / steps))
    return cases


def ratios(method):
    return np.array([Sizes(cell).cost().seconds(runs) / took for cell, runs, took in timed(method)])


def methods():
    return batched() + [name for name, method in catalogue.methods().items() if method.whole_run]


def compare():
    table("Estimate over measured time", "method", "cases", "least", "median", "most")
    found = {f"`{method}`": ratios(method) for method in methods()}
    for name, own in (found | {"all": np.concatenate([*found.values()])}).items():
        row(name, len(own), *(f"{ratio:.2f}" for ratio in np.quantile(own, [0, 0.5, 1])))


def fit(only=None):
    for method in only or methods():

        def errors(times, method=method):
            timing.METHODS[method] = tuple(times)
            return np.log(ratios(method)) ** 3  # The worst cases count most.

        times = least_squares(errors, [20, 1, 1], bounds=(0, np.inf), x_scale=[20, 1, 1]).x
        print(f'    "{method}": {tuple(float(f"{round(time, 2):.2g}") for time in times)},')


if __name__ == "__main__":
    sys.argv[1:] = sys.argv[1:] or ["compare"]
    run_parts([compare, fit])
