import sys
import warnings
from functools import cache
from types import ModuleType

import numpy as np
from numpy.random import Generator

from optsweep.methods.parts.libraries import nan_as_worst
from optsweep.protocol import Array, Count, Flag, Number, Objective, Solver


class CmaEs(Solver):
    """CMA-ES by pycma, restarted with an ever larger population (IPOP).

    Whenever pycma's own criteria end a search, a new one starts from a fresh point with `growth`
    times the population. With `bounded`, a sample is evaluated at the nearest point of the box, and
    ranked with a penalty for the distance, as on a confined function.

    From Hansen and Ostermeier (2001), and Auger and Hansen (2005).
    """

    name = "cma_es"
    libraries = ("cma",)
    points_held = "m + popsize"

    sigma0 = Number("Step size at each start", "width / 4", above=0)
    popsize = Count("Population of the first search", "4 + floor(3 * log(m))", least=2)
    growth = Number("Factor on the population at each restart", 2, least=1, most=100)
    bounded = Flag("Whether it keeps to the box of a function that is not confined", False)

    def solve(self, f: Objective, x0: Array, rng: Generator) -> None:
        popsize = float(self.popsize)
        while True:
            self.search(f, x0, int(popsize), rng)
            x0, popsize = f.fresh_starts(rng, 1)[0], popsize * float(self.growth)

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
