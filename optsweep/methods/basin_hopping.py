import numpy as np
from numpy.random import Generator

from optsweep.arrays import Array
from optsweep.methods.solver import Objective, Solver
from optsweep.parameters import Number


class BasinHopping(Solver):
    """Basin hopping by SciPy: a Metropolis chain over local minima, inside the box.

    Each hop is a uniform jump followed by L-BFGS-B on the function's gradient. SciPy adapts the
    size of the jumps so that half are accepted.

    From Wales and Doye (1997).
    """

    name = "basin_hopping"
    libraries = ("scipy",)
    uses_gradient = True

    temperature = Number("Temperature of the chain, in the units of f", 1, least=0)
    stepsize = Number("Largest jump in each coordinate, at first", "width / 20", above=0)

    def solve(self, f: Objective, x0: Array, rng: Generator) -> None:
        from scipy.optimize import basinhopping

        basinhopping(
            f.value_and_gradient,
            np.clip(x0, f.low, f.high),
            niter=f.budget,
            T=self.temperature,
            stepsize=self.stepsize,
            minimizer_kwargs={"method": "L-BFGS-B", "jac": True, "bounds": f.bounds},
            rng=rng,
        )
