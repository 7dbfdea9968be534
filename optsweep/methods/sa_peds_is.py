import numpy as np

from optsweep.methods.parts.weights import choose, weigh
from optsweep.methods.sa_peds import SaPeds
from optsweep.protocol import (
    Array,
    Count,
    Known,
    Mask,
    Noise,
    Number,
    Problem,
    State,
    full,
    fused,
    kernels,
)


@fused
def log_ratio(squared_distance: Array, precision: Array, log_volume: Array, log_q: Array) -> Array:
    """log(N(R; θ, σ²I)/q), up to a constant."""
    return -0.5 * precision * squared_distance - log_volume - log_q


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
    revision = 2
    step_cost = "fresh"

    fresh = Count("Points of the window that each step replaces", "ceil(N / 4)", factor=(0.2, 4))
    min_ess = Number(
        "Renew the window when its effective share falls below this",
        0.5,
        least=0,
        most=1,
        linear=(0, 0.9),
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        R, G = (full((len(state.x), self.N, problem.m), 0.0) for _ in range(2))
        log_q = full((len(state.x), self.N, 1), np.inf)  # An empty place weighs 0.
        return super().init(state.replace(R=R, G=G, log_q=log_q), problem, noise)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        theta = state.x
        oldest = state.t * self.fresh
        sigma = self.sigma_at(state.t)
        precision = 1 / sigma**2
        log_volume = problem.m * np.log(sigma)

        def log_p(R: Array, over: Array | float = 0.0) -> Array:
            return log_ratio(kernels.squared_distance(R, theta), precision, log_volume, over)

        def draw_anew(first: int, count: int, runs: Mask | None = None) -> None:
            R = noise.normal(theta, sigma, count=count)
            parts = R, problem.gradient(R, where=runs), log_p(R)
            for window, new in zip((state.R, state.G, state.log_q), parts, strict=True):
                _overwrite(window, first % self.N, new, runs)

        if not sigma.any():  # No run has a use for its window any more.
            G = problem.gradient(noise.normal(theta, sigma, count=self.fresh))
            w, ess = weigh(np.zeros_like(G[..., :1]))
            return self.opt(state, kernels.weighted_sum(w, G)).replace(ess=ess)

        draw_anew(oldest, self.fresh)
        log_w = log_p(state.R, over=state.log_q)
        # Once σ is 0 the densities are NaN, which leaves all the weight to the fresh points, at θ.
        log_w[:, (oldest + np.arange(self.fresh)) % self.N] = 0
        w, ess = weigh(log_w)
        stale = (ess < self.min_ess * self.N) & (sigma > 0) & self._can_renew(state, problem)
        if stale.any():
            draw_anew(oldest + self.fresh, self.N - self.fresh, stale)
            w = np.where(stale, 1 / self.N, w)
            ess = np.where(stale, self.N, ess)
        return self.opt(state, kernels.weighted_sum(w, state.G)).replace(ess=ess)

    def _can_renew(self, state: State, problem: Problem) -> Mask | bool:
        if problem.budget is None or self.fresh == self.N:
            return self.fresh < self.N
        needed = self.N - self.fresh + (problem.steps - state.t - 1) * self.fresh
        return problem.spent + needed * problem.gradient_cost <= problem.budget

    @classmethod
    def check(cls, known: Known) -> None:
        if known["fresh"] > known["N"]:
            raise ValueError(
                "fresh is {fresh}, but the window holds only N = {N}".format_map(known)
            )


def _overwrite(ring: Array, first: int, new: Array, runs: Mask | None) -> None:
    """Write over the points of the marked runs, or of all, from `first` on and around the end."""
    fit = ring.shape[1] - first
    old = ring[:, first : first + new.shape[1]]
    if runs is None:
        old[...] = new[:, :fit]
    else:
        choose(runs, new[:, :fit], old, out=(old,))
    if new.shape[1] > fit:
        _overwrite(ring, 0, new[:, fit:], runs)
