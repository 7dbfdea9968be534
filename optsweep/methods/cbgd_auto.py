import numpy as np

from optsweep import kernels
from optsweep.arrays import Array
from optsweep.methods.base import Method, Noise, Problem, State
from optsweep.methods.weights import weigh
from optsweep.parameters import Number

#: Bisection of log β, which reaches from 2⁻²⁵⁶ to 2²⁵⁶ and ends within 5% of the root.
_JUMPS = [2.0 ** (128 / 2**k) for k in range(12)]


class CbgdAuto(Method):
    """Control based gradient descent that sets β and T itself.

    Xₖ = w + √T·zₖ, with z₁…z_N ~ N(0, I)
    β is such that softmax(−βf(X)) has the effective sample size n = 1 + share·(N − 1)
    w ← ⟨x⟩ under those weights, clipped to the box: `cbgd` with lr = 1, where u stays 0
    p ← (1 − c)·p + √(c(2 − c)n)·(the move of w)/√T, with c = (n + 2)/(m + n + 5)
    T ← min(T·exp(c·(‖p‖²/m − 1)), T_max)

    So T grows while moves agree, and shrinks while they cancel: the cumulative step-size
    adaptation of Hansen and Ostermeier (2001). Once no β tells the best samples apart, or √T has
    fallen by 1e-10, the search has converged, and T starts again from T_max.
    """

    name = "cbgd_auto"
    uses_gradient = False
    ends_at_best = True

    share = Number("The share of the samples that is effective", 0.25, above=0, most=0.9)
    T_max = Number("The first and the largest horizon", "(width / 4)**2", above=0)

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        return state.replace(T=self.T_max, path=np.zeros_like(state.x))

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        samples = noise.normal(state.x, np.sqrt(state.T), count=self.N)
        values, n = problem.value(samples), 1 + self.share * (self.N - 1)
        beta = _beta_for(n, values)
        weights, ess = weigh(-beta * values)
        mean = kernels.weighted_sum(weights, samples)
        # If f is undefined at every sample, w stays, and so T shrinks.
        x = np.where(np.isfinite(mean), mean, state.x).clip(problem.low, problem.high)

        c = (n + 2) / (problem.m + n + 5)
        path = kernels.add_scaled(
            (1 - c) * state.path, np.sqrt(c * (2 - c) * n / state.T), x - state.x
        )
        T = state.T * np.exp(c * (kernels.dot(path, path) / problem.m - 1))
        converged = (beta > 2.0**255) | (1e-20 * self.T_max > T)
        T = np.where(converged, self.T_max, np.minimum(T, self.T_max))
        return state.replace(x=x, T=T, path=path, ess=ess)


def _beta_for(ess: Array, values: Array) -> Array:
    """The effective sample size only falls as β grows, so bisection finds the β that gives it."""
    beta = np.ones_like(ess)
    for jump in _JUMPS:
        beta = np.where(kernels.effective_size(-beta, values) > ess, beta * jump, beta / jump)
    return beta
