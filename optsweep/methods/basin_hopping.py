from typing import Any

import numpy as np
from numpy.random import Generator

from optsweep.protocol import Array, Number, Objective, Solver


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
            minimizer_kwargs={"method": lambda _, x, **__: _descend(f, x)},
            rng=rng,
        )


def _descend(f: Objective, start: Array) -> Any:
    """L-BFGS-B has absolute tolerances, so it gets units in which its first slope is 1."""
    from scipy.optimize import Bounds, minimize

    start, length = start.clip(f.low, f.high), (f.high - f.low) / 100
    first = f.value_and_gradient(start)
    height = length * np.linalg.norm(first[1])
    height = height if 0 < height < np.inf else 1.0

    def position(u: Array) -> Array:
        return (start + length * u).clip(f.low, f.high)

    def scaled(u: Array) -> tuple[Array, Array]:
        value, gradient = f.value_and_gradient(position(u)) if u.any() else first
        return value / height, gradient * (length / height)

    box = Bounds((f.low - start) / length, (f.high - start) / length)
    options = {"ftol": 1e-15, "gtol": 1e-8}
    result = minimize(scaled, np.zeros(f.m), jac=True, bounds=box, options=options)
    result.update(x=position(result.x), fun=result.fun * height, success=np.isfinite(result.fun))
    return result
