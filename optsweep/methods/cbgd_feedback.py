import numpy as np

from optsweep import kernels
from optsweep.arrays import Array, full
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.free_energy import FreeEnergyDescent
from optsweep.methods.weights import weigh
from optsweep.parameters import Count, Number


class CbgdFeedback(FreeEnergyDescent):
    """Control based gradient descent with a control that depends on time and place.

    uₖ = bₖ + Aₖ(xₖ − μₖ) and xₖ₊₁ = xₖ + uₖΔ + ξₖ, from x₀ = w, with Δ = T/K and ξₖ ~ N(0, Δ·I)
    S = βf(x_K) + Σ(½‖uₖ‖²Δ + uₖ·ξₖ), and ⟨·⟩ weights the N paths by softmax(−S)
    μₖ ← ⟨xₖ⟩, bₖ = (μₖ₊₁ − μₖ)/Δ, Aₖ ← Aₖ + ⟨(xₖ − μₖ)ξₖ⟩ / (Δ⟨(xₖ − μₖ)²⟩)
    w ← w + lr·(⟨x_K⟩ − w), and the path μ is tilted to start there and keep its end

    K is `slices`, and products are per coordinate. While fewer than `full_ess` paths are effective,
    A and the bends of μ take only part of their update. With one slice this is `cbgd`.
    The thesis proposes it as future work, after Thijssen and Kappen, Path integral control and
    state-dependent feedback (2015).
    """

    name = "cbgd_feedback"
    uses_gradient = False
    points_held = "N * ceil(slices / 3)"

    slices = Count("K, the slices of the horizon, each with its own control", 5, most=1000)
    full_ess = Number("The effective sample size from which updates are undamped", 50, above=1)

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        shape = (len(state.x), self.slices + 1, problem.m)
        time = full((*shape[:2], 1), np.linspace(0, 1, self.slices + 1)[:, None])
        # Whatever f is, the best control has −1/(T − t) ≤ A ≤ 1/t at time t.
        least, most = -1 / (1 - time) / self.T, 1 / time / self.T
        return state.replace(
            mu=full(shape, 0.0), A=full(shape, 0.0), time=time, least=least, most=most
        )

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        x, cost = self._paths(state, noise)
        values = problem.value(kernels.add_scaled(state.x, 1.0, x[-1]))
        weights, ess = weigh(kernels.add_scaled(-cost, -self.beta, values))
        mu, A = self._regress(weights, x)

        trust, time = np.minimum((ess - 1) / (self.full_ess - 1), 1), state.time
        A = np.where(np.isfinite(A), state.A + trust * (A - state.A), state.A)
        A = np.minimum(np.maximum(A, state.least), state.most)
        end, change = mu[:, -1:], mu - state.mu
        bends = change - time * change[:, -1:]
        mu = mu - (1 - trust) * bends - time * self.lr * end
        return self.approach(state, state.x + end).replace(mu=mu, A=A, ess=ess)

    def _paths(self, state: State, noise: Noise) -> tuple[list[Array], Array]:
        """Return x₀…x_K, and S without βf. Here and in the state, x and μ are measured from w."""
        delta = self.T / self.slices
        kept = 1 + state.A * delta
        offset = state.mu[:, 1:] - (kept * state.mu)[:, :-1]  # xₖ₊₁ = keptₖ·xₖ + offsetₖ + ξₖ
        x, squares = [np.zeros_like(state.x)], np.zeros_like(self.T)
        for k in range(self.slices):
            drawn = noise.normal(offset[:, k, None], np.sqrt(delta), count=self.N)
            x.append(kernels.add_scaled(drawn, kept[:, k, None], x[k]))
            # ‖uΔ + ξ‖² − ‖ξ‖² = 2Δ(½‖u‖²Δ + u·ξ)
            squares = squares + kernels.squared_distance(x[k + 1], x[k])
            squares -= kernels.squared_distance(drawn, offset[:, k, None])
        return x, squares / (2 * delta)

    def _regress(self, weights: Array, x: list[Array]) -> tuple[Array, Array]:
        """Return the new μ and A: 1 + AₖΔ is the weighted slope of xₖ₊₁ on xₖ."""
        mu, square, product = (full((len(weights), len(x), x[0].shape[2]), 0.0) for _ in range(3))
        for k in range(1, len(x)):
            mu[:, k, None] = kernels.weighted_sum(weights, x[k])
        for k in range(1, self.slices):
            square[:, k, None] = kernels.weighted_sum(weights, x[k] * x[k])
            product[:, k, None] = kernels.weighted_sum(weights, x[k] * x[k + 1])
        slope = (product - mu * np.roll(mu, -1, axis=1)) / (square - mu * mu)
        return mu, (slope - 1) * (self.slices / self.T)
