"""One run by each C++ library, in each way that it has to call a function that Numba compiled.

A way is a function of a `Case` and a seed, and returns the evaluations spent and the best value.
"""

import itertools
import math
from functools import cache, partial
from typing import NamedTuple

import numba
import numpy as np


def rastrigin(x):
    total = 10.0 * len(x)
    for v in x:
        total += v * v - 10 * math.cos(2 * math.pi * v)
    return total


def rosenbrock(x):
    total = 0.0
    for j in range(len(x) - 1):
        total += 100 * (x[j + 1] - x[j] ** 2) ** 2 + (x[j] - 1) ** 2
    return total


@cache
def compiled(name):
    """Return the function of a point and that of many, called without Numba's dispatch."""
    one = numba.njit("f8(f8[:])", fastmath=True)(globals()[name])

    @numba.njit("f8[::1](f8[:, :])", fastmath=True)
    def many(points):
        values = np.empty(len(points))
        for k, x in enumerate(points):
            values[k] = one(x)
        return values

    return [next(iter(f.overloads.values())).entry_point for f in (one, many)]


class Case(NamedTuple):
    function: str
    m: int
    low: float
    high: float
    budget: int
    popsize: int

    @property
    def box(self):
        return np.full(self.m, self.low), np.full(self.m, self.high)


def modcma_on(f, m, box, x0, budget, seed, matrix, target=None):
    from modcma import c_maes

    c_maes.utils.set_seed(seed)
    modules = c_maes.parameters.Modules()
    modules.active, modules.restart_strategy = True, c_maes.options.RestartStrategy.IPOP
    modules.center_placement = c_maes.options.CenterPlacement.UNIFORM
    modules.matrix_adaptation = getattr(c_maes.options.MatrixAdaptationType, matrix)
    limits = {"budget": budget, "target": target, "lb": box[0], "ub": box[1]}
    sigma0 = (box[1][0] - box[0][0]) / 4
    settings = c_maes.parameters.Settings(m, modules, x0=x0, sigma0=sigma0, **limits)
    search = c_maes.ModularCMAES(c_maes.Parameters(settings))
    search.run(f)
    return search.p.stats.evaluations, search.p.stats.global_best.y


def modcma(case, seed, matrix):
    x0 = np.random.default_rng(seed).uniform(*case.box)
    return modcma_on(compiled(case.function)[0], case.m, case.box, x0, case.budget, seed, matrix)


def restarted(search, growth):
    """Make a way out of a single search, which takes a case and a generator."""

    def run(case, seed):
        rng, spent, best = np.random.default_rng(seed), 0, math.inf
        for popsize in (case.popsize * growth**k for k in itertools.count()):
            cost, value = search(case._replace(popsize=popsize, budget=case.budget - spent), rng)
            spent, best = spent + cost, min(best, value)
            if spent + popsize * growth > case.budget:
                return spent, best
        return None

    return run


def asked(optimizer, case):
    many, spent = compiled(case.function)[1], 0
    for _ in range(case.budget // case.popsize):
        stop, spent = optimizer.tell(many(optimizer.ask())), spent + case.popsize
        if stop:
            break
    return spent, optimizer.result()[1]


def fcmaes_cma(case, rng, ask):
    from fcmaes import _fcmaes_ext as native

    start = rng.uniform(*case.box), *case.box, np.full(case.m, 0.5)
    settings = {"seed": seed_from(rng), "popsize": case.popsize, "max_evaluations": case.budget}
    if ask:
        return asked(native.ACMA(*start, **settings), case)
    _, best, spent, *_ = native.optimize_acma(compiled(case.function)[0], None, *start, **settings)
    return spent, best


def fcmaes_de(case, rng, ask):
    from fcmaes import _fcmaes_ext as native

    problem = case.m, *case.box, np.empty(0), np.empty(0), np.empty(0, bool)
    settings = {"seed": seed_from(rng), "popsize": case.popsize, "CR": 0.7}
    if ask:
        return asked(native.DE(*problem, **settings), case)
    one = compiled(case.function)[0]
    _, best, spent, *_ = native.optimize_de(one, *problem, max_evaluations=case.budget, **settings)
    return spent, best


def minion_on(many, case, seed, algorithm, **options):
    """It passes lists of lists, which this reads in the quickest way."""
    import minionpy

    def f(points):
        flat = np.fromiter(itertools.chain.from_iterable(points), float, len(points) * case.m)
        return many(flat.reshape(-1, case.m)).tolist()

    options = {"population_size": case.popsize, "x_tol": 1e-12} | options
    kind, bounds = getattr(minionpy, algorithm), [(case.low, case.high)] * case.m
    result = kind(f, bounds, maxevals=case.budget, seed=seed, options=options).optimize()
    return result.nfev, result.fun


def minion(case, rng, **settings):
    return minion_on(compiled(case.function)[1], case, seed_from(rng), **settings)


def seed_from(rng):
    return int(rng.integers(2**31))


CONSTRICTED = {
    "inertia_weight": 0.7298,
    "cognitive_coefficient": 0.7298 * 2.05,
    "social_coefficient": 0.7298 * 2.05,
    "velocity_clamp": 0.0,
    "bound_strategy": "clip",
    "x_tol": -1.0,
}
WAYS = {
    "cma_es": {
        **{
            f"modcma, {matrix.lower()}": partial(modcma, matrix=matrix)
            for matrix in ("COVARIANCE", "CHOLESKY", "MATRIX")
        },
        "fcmaes": restarted(partial(fcmaes_cma, ask=False), 2),
        "fcmaes, ask and tell": restarted(partial(fcmaes_cma, ask=True), 2),
        "minionpy": restarted(partial(minion, algorithm="ACMAES"), 2),
    },
    "differential_evolution": {
        "fcmaes": restarted(partial(fcmaes_de, ask=False), 1),
        "fcmaes, ask and tell": restarted(partial(fcmaes_de, ask=True), 1),
        "minionpy": restarted(
            partial(minion, algorithm="Differential_Evolution", crossover_rate=0.7), 1
        ),
    },
    "lshade": {"minionpy": restarted(partial(minion, algorithm="LSHADE", x_tol=-1.0), 1)},
    "pso": {"minionpy": restarted(partial(minion, algorithm="PSO", **CONSTRICTED), 1)},
}
