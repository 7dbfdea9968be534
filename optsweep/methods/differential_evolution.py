from collections.abc import Callable
from functools import cache

import numpy as np

from optsweep.methods.parts.evolution import binomial, numbered, others, populate, select
from optsweep.protocol import (
    Array,
    Choice,
    Count,
    Noise,
    Number,
    Problem,
    Search,
    State,
    fused,
    kernels,
)

#: The number of other members that each mutation takes, and the mutant of x.
MUTATIONS: dict[str, tuple[int, Callable[..., Array]]] = {
    "best1": (2, lambda F, x, best, a, b: best + F * (a - b)),
    "rand1": (3, lambda F, x, best, a, b, c: a + F * (b - c)),
    "randtobest1": (3, lambda F, x, best, a, b, c: a + F * (best - a + b - c)),
    "currenttobest1": (2, lambda F, x, best, a, b: x + F * (best - x + a - b)),
    "best2": (4, lambda F, x, best, a, b, c, d: best + F * (a + b - c - d)),
    "rand2": (5, lambda F, x, best, a, b, c, d, e: a + F * (b + c - d - e)),
}


@fused
def exponential(U: Array, CR: Array, j: Array, first: Array, m: Array) -> Array:
    """As `binomial`, for a stretch from the `first` on, which goes further with probability CR."""
    place = j - np.floor(first) + m * (j < np.floor(first))
    return (place == 0) | (np.log(U) < place * np.log(CR))


@cache
def _trial(mutation: str) -> Callable[..., Array]:
    @fused
    def trial(
        U: Array, CR: Array, j: Array, first: Array, low: Array, high: Array, *of: Array
    ) -> Array:
        _, mutant = MUTATIONS[mutation]
        x = of[1]
        y = np.where(binomial(U, CR, j, first), mutant(*of), x)
        # Given that it chose the mutant, U is still uniform over what is left of its range.
        fresh = low + (high - low) * np.where(j == np.floor(first), U, U / CR)
        return np.where((low <= y) & (y <= high), y, fresh)

    return trial


class DifferentialEvolution(Search):
    """Differential evolution inside the box, restarted whenever it has converged.

    F ~ U(0.5, 1), once for each generation
    Vₖ = best + F·(a − b) for `best1`, where a and b are two other members; or another mutation
    Yₖ = Xₖ with the coordinates of Vₖ that the crossover takes, drawn anew if outside the box
    Xₖ ← Yₖ if f(Yₖ) ≤ f(Xₖ)

    The strategies are SciPy's. From Storn and Price (1997).
    """

    name = "differential_evolution"
    revision = 2
    step_cost = points_held = "popsize"

    strategy = Choice("Mutation and crossover", *(a + b for b in ("bin", "exp") for a in MUTATIONS))
    popsize = Count(
        "Population, in all rather than for each coordinate", "15 * m", least=6, factor=(0.05, 2)
    )
    recombination = Number("Probability of crossover", 0.7, least=0, most=1, linear=(0, 1))

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        X, f = populate(state.x, self.popsize, problem, noise)
        k = numbered(len(X), self.popsize, 1)
        j = numbered(len(X), 1, problem.m)
        return state.replace(pool=np.ascontiguousarray(X), f=f, k=k, j=j)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        s = state
        n = self.popsize
        m = problem.m
        CR = self.recombination
        mutation = self.strategy[:-3]
        F = noise.uniform(0.5, 1.0, size=1)
        count, _ = MUTATIONS[mutation]
        pools = [n] * count  # Each of the others is drawn from the whole population.
        positions = s.k, kernels.argmin(s.f), *others(noise, s.k, *pools)
        members = (kernels.Picked(s.pool, each) for each in positions)
        U = noise.uniform(count=n)
        first = noise.uniform(0, m, count=n, size=1)
        if self.strategy.endswith("exp"):  # As a binomial crossover that is certain on the stretch.
            CR = exponential(noise.uniform(count=n, size=1), CR, s.j, first, m)
        Y = _trial(mutation)(U, CR, s.j, first, problem.low, problem.high, F, *members, out=(U,))
        taken, f = select(s.k, s.f, problem.value(Y))
        kernels.place(s.pool, taken, Y)
        done = _deviation(f) <= problem.resolution
        if s.t % 16 == 0:  # Values that fall to 0 never agree, but their points do.
            done |= _deviation(Y) <= 1e-14 * (problem.high - problem.low)
        return s.replace(f=f, done=done)


def _deviation(x: Array) -> Array:
    return np.sqrt(kernels.mean(kernels.squared_distance(x, kernels.mean(x))))
