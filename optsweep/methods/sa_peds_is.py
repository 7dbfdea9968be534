import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.arrays import Array, unpacked
from optsweep.cell import Cell
from optsweep.cost import gradient_price
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.sa_peds import SaPeds
from optsweep.methods.weights import weigh
from optsweep.parameters import Count, Number


class SaPedsIs(SaPeds):
    """SA-PEDS on a sliding window of N gradients, reused by importance sampling.

    σₜ = max(sigma − t·shrink, 0)
    the `fresh` oldest points Rₖ of the window are drawn anew from N(θ, σₜ²I)
    wₖ ∝ N(Rₖ; θ, σₜ²I) / qₖ(Rₖ), where qₖ is the distribution that drew Rₖ
    θ ← opt(Σ wₖ∇f(Rₖ))

    If the effective sample size 1/Σwₖ² falls below `min_ess`·N, the rest of the window is drawn
    anew too, unless that would take from a `budget` what the remaining steps need.
    From Appendix B of C. Chen's slides (2023), which omits the division by qₖ.
    """

    name = "sa_peds_is"
    step_cost = "fresh"

    fresh = Count("Points of the window that each step replaces", "ceil(N / 4)")
    min_ess = Number(
        "Renew the window when its effective share falls below this", 0.5, least=0, most=1
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        points, gradients = map(unpacked, np.zeros((2, self.N, problem.m, len(state.x))))
        log_q = unpacked(np.full((self.N, 1, len(state.x)), np.inf))  # An empty place weighs 0.
        state = state.replace(points=points, gradients=gradients, log_q=log_q)
        return super().init(state, problem, noise)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        sigma = self.deviation(state.t)
        by_age = (state.t * self.fresh + np.arange(self.N)) % self.N
        oldest, others = by_age[: self.fresh], by_age[self.fresh :]

        drawn = noise.normal(state.x, sigma, count=self.fresh)
        gradients = problem.gradient(drawn)
        if not sigma.any():  # No run has a use for its window any more.
            weights, ess = weigh(np.zeros_like(gradients[..., :1]))
            return self.descend(state, kernels.weighted_sum(weights, gradients)).replace(ess=ess)
        _put(state.points, oldest, drawn)
        _put(state.gradients, oldest, gradients)
        log_p = _log_density(state.points, state.x, sigma)
        state.log_q[:, oldest] = log_p[:, oldest]
        # Once σ is 0 the densities are NaN, which leaves all the weight to the fresh points, at θ.
        logs = log_p - state.log_q
        logs[:, oldest] = 0
        weights, ess = weigh(logs)

        stale = (ess < self.min_ess * self.N) & (sigma > 0) & self._can_renew(state, problem)
        if stale.any():
            drawn = noise.normal(state.x, sigma, count=len(others))
            _put(state.points, others, drawn, stale)
            _put(state.gradients, others, problem.gradient(drawn, where=stale), stale)
            _put(state.log_q, others, _log_density(drawn, state.x, sigma), stale)
            weights, ess = np.where(stale, 1 / self.N, weights), np.where(stale, self.N, ess)
        return self.descend(state, kernels.weighted_sum(weights, state.gradients)).replace(ess=ess)

    def _can_renew(self, state: State, problem: Problem) -> NDArray[np.bool_] | bool:
        if problem.budget is None or self.fresh == self.N:
            return self.fresh < self.N
        needed = self.N - self.fresh + (problem.steps - state.t - 1) * self.fresh
        return problem.spent + needed * gradient_price(problem.landscape) <= problem.budget

    @classmethod
    def check(cls, cell: Cell) -> None:
        match cell.params["fresh"]:
            case int(fresh) if fresh > (cell.N or 1):
                raise ValueError(f"fresh is {fresh}, but the window holds only N = {cell.N}")


def _put(
    window: Array, places: NDArray[np.intp], new: Array, runs: NDArray[np.bool_] | bool = True
) -> None:
    """Overwrite consecutive places of the window, which may wrap around its end, in some runs."""
    start, rows = places[0], slice(None) if np.all(runs) else np.flatnonzero(runs)
    fit = min(len(places), window.shape[1] - start)
    window[rows, start : start + fit] = new[rows, :fit]
    window[rows, : len(places) - fit] = new[rows, fit:]


def _log_density(x: Array, theta: Array, sigma: Array) -> Array:
    """log N(x; θ, σ²I), up to a constant."""
    squares = kernels.squared_distance(x, theta)
    return kernels.add_scaled(-x.shape[2] * np.log(sigma), -0.5 / sigma**2, squares)
