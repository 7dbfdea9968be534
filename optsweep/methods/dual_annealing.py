import numpy as np
from numpy.random import Generator

from optsweep.methods.parts.libraries import nan_as_worst
from optsweep.protocol import Array, Flag, Number, Objective, Solver


class DualAnnealing(Solver):
    """Generalized simulated annealing by SciPy, inside the box, with local searches.

    Those are L-BFGS-B on SciPy's own finite differences, which are charged as evaluations.

    From Tsallis and Stariolo (1996), and Xiang, Sun, Fan and Gong (1997).
    """

    name = "dual_annealing"
    libraries = ("scipy",)

    initial_temp = Number("Temperature at the start", 5230, above=0.01, most=50_000, log=(1, 5e4))
    visit = Number("Weight of the tail of its jumps", 2.62, above=1, most=2.99, linear=(1.5, 2.9))
    accept = Number("The lower, the fewer moves uphill", -5, above=-10_000, most=-5)
    local_search = Flag("Whether new best points are refined", True)

    def solve(self, f: Objective, x0: Array, rng: Generator) -> None:
        from scipy.optimize import dual_annealing

        dual_annealing(
            lambda x: nan_as_worst(f(x)),
            f.bounds,
            x0=np.clip(x0, f.low, f.high),
            initial_temp=self.initial_temp,
            visit=self.visit,
            accept=self.accept,
            no_local_search=not self.local_search,
            maxiter=f.budget,
            maxfun=f.budget,
            rng=rng,
        )
