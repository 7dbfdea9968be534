from typing import Any

import numpy as np
from numpy.random import Generator

from optsweep.methods.parts.libraries import nan_as_worst
from optsweep.protocol import Array, Choice, Count, Number, Objective, Solver

_MUTATIONS = ("best1", "rand1", "randtobest1", "currenttobest1", "best2", "rand2")


class DifferentialEvolution(Solver):
    """Differential evolution by SciPy, inside the box, restarted whenever it has converged.

    Each generation is evaluated in one call (`updating="deferred"`), with a mutation factor drawn
    between 0.5 and 1. It has converged when its values agree to 12 digits, and is not polished.

    From Storn and Price (1997).
    """

    name = "differential_evolution"
    libraries = ("scipy",)
    points_held = "popsize"

    strategy = Choice(
        "Mutation and crossover", *(a + b for b in ("bin", "exp") for a in _MUTATIONS)
    )
    popsize = Count("Population, in all rather than for each coordinate", "15 * m", least=6)
    recombination = Number("Probability of crossover", 0.7, least=0, most=1)

    def solve(self, f: Objective, x0: Array, rng: Generator) -> None:
        from scipy.optimize import differential_evolution

        def converged(intermediate_result: Any) -> bool:  # SciPy goes by this name.
            return bool(intermediate_result.population_energies.std() <= f.resolution)

        population = np.vstack([x0, f.fresh_starts(rng, self.popsize - 1)])
        while True:
            differential_evolution(
                lambda columns: nan_as_worst(f(columns.T)),
                f.bounds,
                strategy=self.strategy,
                recombination=self.recombination,
                init=population,
                maxiter=f.budget,
                tol=0,
                callback=converged,
                polish=False,
                updating="deferred",
                vectorized=True,
                rng=rng,
            )
            population = f.fresh_starts(rng, self.popsize)
