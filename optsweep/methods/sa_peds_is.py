import numpy as np

from optsweep import kernels
from optsweep.arrays import Array, Mask, full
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
        points, gradients = (full((len(state.x), self.N, problem.m), 0.0) for _ in range(2))
        log_q = full((len(state.x), self.N, 1), np.inf)  # An empty place weighs 0.
        state = state.replace(points=points, gradients=gradients, log_q=log_q)
        return super().init(state, problem, noise)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        sigma = self.deviation(state.t)
        oldest, others = state.t * self.fresh, (state.t + 1) * self.fresh

        drawn = noise.normal(state.x, sigma, count=self.fresh)
        gradients = problem.gradient(drawn)
        if not sigma.any():  # No run has a use for its window any more.
            weights, ess = weigh(np.zeros_like(gradients[..., :1]))
            return self.descend(state, kernels.weighted_sum(weights, gradients)).replace(ess=ess)
        _admit(state, oldest, drawn, gradients, sigma, np.ones_like(sigma, bool))
        # Once σ is 0 the densities are NaN, which leaves all the weight to the fresh points, at θ.
        logs = _log_density(state.points, state.x, sigma) - state.log_q
        logs[:, np.arange(oldest, others) % self.N] = 0
        weights, ess = weigh(logs)

        stale = (ess < self.min_ess * self.N) & (sigma > 0) & self._can_renew(state, problem)
        if stale.any():
            drawn = noise.normal(state.x, sigma, count=self.N - self.fresh)
            _admit(state, others, drawn, problem.gradient(drawn, where=stale), sigma, stale)
            weights, ess = np.where(stale, 1 / self.N, weights), np.where(stale, self.N, ess)
        return self.descend(state, kernels.weighted_sum(weights, state.gradients)).replace(ess=ess)

    def _can_renew(self, state: State, problem: Problem) -> Mask | bool:
        if problem.budget is None or self.fresh == self.N:
            return self.fresh < self.N
        needed = self.N - self.fresh + (problem.steps - state.t - 1) * self.fresh
        return problem.spent + needed * gradient_price(problem.landscape) <= problem.budget

    @classmethod
    def check(cls, cell: Cell) -> None:
        match cell.params["fresh"]:
            case int(fresh) if fresh > (cell.N or 1):
                raise ValueError(f"fresh is {fresh}, but the window holds only N = {cell.N}")


def _admit(state: State, place: int, x: Array, gradients: Array, sigma: Array, runs: Mask) -> None:
    """Put new points in the windows of some runs, from a place on and around the end."""
    kernels.overwrite(state.points, place, x, runs)
    kernels.overwrite(state.gradients, place, gradients, runs)
    kernels.overwrite(state.log_q, place, _log_density(x, state.x, sigma), runs)


def _log_density(x: Array, theta: Array, sigma: Array) -> Array:
    """log N(x; θ, σ²I), up to a constant."""
    squares = kernels.squared_distance(x, theta)
    return kernels.add_scaled(-x.shape[2] * np.log(sigma), -0.5 / sigma**2, squares)
