import sys
import warnings
from functools import cache
from types import ModuleType

import numpy as np
from numpy.random import Generator

from optsweep.methods.cma_es import CmaEs
from optsweep.methods.parts.libraries import nan_as_worst
from optsweep.protocol import Array, Objective, Solver


class Pycma(Solver):
    """CMA-ES by Hansen's own library, one run at a time, with IPOP restarts.

    Whenever pycma's own criteria end a search, a new one starts from a fresh point with `growth`
    times the population. The parameters are those of `cma_es`.
    """

    name = "pycma"
    libraries = ("cma",)
    points_held = "m + popsize"

    sigma0 = CmaEs.sigma0
    popsize = CmaEs.popsize
    growth = CmaEs.growth
    bounded = CmaEs.bounded

    def solve(self, f: Objective, x0: Array, rng: Generator) -> None:
        popsize = float(self.popsize)
        while True:
            self.search(f, x0, int(popsize), rng)
            x0 = f.fresh_starts(rng, 1)[0]
            popsize = popsize * float(self.growth)

    def search(self, f: Objective, x0: Array, popsize: int, rng: Generator) -> None:
        cma = _pycma()
        options = {
            "popsize": popsize,
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,
            "verbose": -10,
            "tolx": 1e-12 * (f.high - f.low),
            "tolxstagnation": [1e-10 * (f.high - f.low), 20, 0.1],
        }
        strategy = cma.CMAEvolutionStrategy(x0, self.sigma0, options)
        while True:
            samples = strategy.ask()
            x = np.array(samples)
            inside = x.clip(f.low, f.high)
            values = f(inside) + f.penalty(x - inside) if self.bounded else f(x)
            if not np.isfinite(values).any():
                return
            strategy.tell(samples, nan_as_worst(values).tolist())
            strategy.opts.update(tolfun=10 * f.resolution, tolfunhist=f.resolution)
            if strategy.stop():
                return


@cache
def _pycma() -> ModuleType:
    """Import pycma without Matplotlib, which it would load for its plots, or warn of."""
    hidden = sys.modules.setdefault("matplotlib", None) is None  # type: ignore[arg-type]
    try:
        with warnings.catch_warnings(action="ignore"):
            import cma
    finally:
        if hidden:
            sys.modules.pop("matplotlib", None)
    return cma
