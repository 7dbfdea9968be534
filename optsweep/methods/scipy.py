from typing import Any

import numpy as np
from numpy.random import Generator

from optsweep.methods.basin_hopping import BasinHopping
from optsweep.methods.differential_evolution import DifferentialEvolution
from optsweep.methods.parts.libraries import nan_as_worst
from optsweep.protocol import Array, Choice, Known, Objective, Solver


class Scipy(Solver):
    """SciPy's own forms of three of the batched methods, inside the box, one run at a time.

    `differential_evolution` has deferred updating and no polishing, and restarts when its values
    agree to 12 digits. `basin_hopping` is `basinhopping` over L-BFGS-B, and `lbfgs` is L-BFGS-B
    from one random start after another. Each solver ignores the parameters of the others.
    """

    name = "scipy"
    libraries = ("scipy",)
    points_held = "popsize"

    solver = Choice("Which method", "differential_evolution", "basin_hopping", "lbfgs", tuned=False)
    strategy = DifferentialEvolution.strategy
    popsize = DifferentialEvolution.popsize
    recombination = DifferentialEvolution.recombination
    temperature = BasinHopping.temperature
    stepsize = BasinHopping.stepsize

    @classmethod
    def needs_gradient(cls, params: Known) -> bool:
        return params.get("solver") in ("basin_hopping", "lbfgs")

    def solve(self, f: Objective, x0: Array, rng: Generator) -> None:
        getattr(self, f"_{self.solver}")(f, x0, rng)

    def _differential_evolution(self, f: Objective, x0: Array, rng: Generator) -> None:
        from scipy.optimize import differential_evolution

        def converged(intermediate_result: Any) -> bool:  # SciPy goes by this name.
            values = intermediate_result.population_energies
            points = intermediate_result.population
            return values.std() <= f.resolution or points.std(0).max() <= 1e-14 * (f.high - f.low)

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

    def _basin_hopping(self, f: Objective, x0: Array, rng: Generator) -> None:
        from scipy.optimize import basinhopping

        first = _descend(f, x0)
        while not first.success:  # A chain cannot begin where f is undefined.
            first = _descend(f, f.fresh_starts(rng, 1)[0])
        basinhopping(
            f.value_and_gradient,
            first.x,
            niter=f.budget,
            T=self.temperature,
            stepsize=self.stepsize,
            minimizer_kwargs={"method": lambda _, x, **__: _descend(f, x)},
            rng=rng,
        )

    def _lbfgs(self, f: Objective, x0: Array, rng: Generator) -> None:
        while True:
            _descend(f, x0)
            x0 = f.fresh_starts(rng, 1)[0]


def _descend(f: Objective, start: Array) -> Any:
    """L-BFGS-B, in units in which its first slope is 1, and with relative tolerances."""
    from scipy.optimize import Bounds, minimize

    start = start.clip(f.low, f.high)
    length = (f.high - f.low) / 100
    first = f.value_and_gradient(start)
    height = length * np.linalg.norm(first[1])
    height = height if 0 < height < np.inf else 1.0

    def position(u: Array) -> Array:
        return (start + length * u).clip(f.low, f.high)

    def scaled(u: Array) -> tuple[Array, Array]:
        value, gradient = f.value_and_gradient(position(u)) if u.any() else first
        return value / height, gradient * (length / height)

    last_u = np.zeros(f.m)
    last_value = np.inf

    def settled(intermediate_result: Any) -> None:  # SciPy goes by this name.
        nonlocal last_u, last_value
        u = intermediate_result.x.copy()
        value = intermediate_result.fun
        if last_value - value <= 1e-15 * abs(value) or np.linalg.norm(last_u - u) <= 1e-10:
            raise StopIteration
        last_u, last_value = u, value

    box = Bounds((f.low - start) / length, (f.high - start) / length)
    options = {"ftol": 0, "gtol": 0}
    result = minimize(scaled, last_u, jac=True, bounds=box, callback=settled, options=options)
    result.update(x=position(result.x), fun=result.fun * height, success=np.isfinite(result.fun))
    return result
