import numpy as np

from optsweep.methods.parts.free_energy import FreeEnergyDescent, approach
from optsweep.methods.parts.weights import weigh
from optsweep.protocol import Array, Count, Noise, Number, Problem, State, full, fused, kernels


@fused
def advance(
    x: Array, xi: Array, b: Array, A: Array, mu: Array, delta: Array
) -> tuple[Array, Array]:
    """Return the next x, and each coordinate's share of S."""
    u = b + A * (x - mu)
    return x + u * delta + xi, u * (0.5 * u * delta + xi)


@fused
def products(x: Array, mu: Array, xi: Array) -> tuple[Array, Array]:
    return (x - mu) * xi, (x - mu) ** 2


@fused
def damped(A: Array, change: Array, trust: Array, least: Array, most: Array) -> Array:
    return np.clip(np.where(np.isfinite(change), A + trust * change, A), least, most)


@fused
def next_mean_path(mu: Array, change: Array, at_end: Array, trust: Array, time: Array) -> Array:
    """The end takes all of its change, and the bends between take a share."""
    return mu + time * at_end + trust * (change - time * at_end)


class CbgdFeedback(FreeEnergyDescent):
    """Control based gradient descent with a control that depends on time and place.

    bₖ = (μₖ₊₁ − μₖ)/Δ, with Δ = T/K
    uₖ = bₖ + Aₖ(xₖ − μₖ) and xₖ₊₁ = xₖ + uₖΔ + ξₖ, from x₀ = w, with ξₖ ~ N(0, Δ·I)
    S = βf(x_K) + Σ(½‖uₖ‖²Δ + uₖ·ξₖ), and ⟨·⟩ weights the N paths by softmax(−S)
    Aₖ ← Aₖ + ⟨(xₖ − ⟨xₖ⟩)ξₖ⟩ / (Δ⟨(xₖ − ⟨xₖ⟩)²⟩)
    μₖ ← ⟨xₖ⟩
    w ← w + lr·(⟨x_K⟩ − w), and the path μ is tilted to start there and keep its end

    K is `slices`, and products are per coordinate. While fewer than `full_ess` paths are effective,
    A and the bends of μ take only part of their update. With one slice this is `cbgd`.
    The thesis proposes it as future work, after Thijssen and Kappen, Path integral control and
    state-dependent feedback (2015).
    """

    name = "cbgd_feedback"
    revision = 2
    uses_gradient = False
    points_held = "N * ceil(slices / 3)"

    slices = Count(
        "K, the slices of the horizon, each with its own control", 5, most=1000, log=(1, 8)
    )
    full_ess = Number(
        "The effective sample size from which updates are undamped", 50, above=1, log=(2, 200)
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        shape = (len(state.x), self.slices + 1, problem.m)
        time = full((*shape[:2], 1), np.linspace(0, 1, self.slices + 1)[:, None])
        # Whatever f is, the best control has −1/(T − t) ≤ A ≤ 1/t at time t.
        limits = -1 / (1 - time) / self.T, 1 / time / self.T
        return state.replace(mu=full(shape, 0.0), A=full(shape, 0.0), time=time, limits=limits)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        """Here and in the state, x and μ are measured from w."""
        w, mu, A = state.x, state.mu, state.A
        K = self.slices
        delta = self.T / K
        b = np.diff(mu, axis=1) / delta
        x = [np.zeros_like(w)]
        xi = []
        S = np.zeros_like(delta)
        for k in range(K):
            at = np.s_[:, k, None]
            xi.append(noise.normal(0.0, np.sqrt(delta), count=self.N))
            next_x, costs = advance(x[k], xi[k], b[at], A[at], mu[at], delta)
            x.append(next_x)
            S = S + kernels.dot(costs, 1.0)
        f = problem.value(kernels.add_scaled(w, 1.0, x[K]))
        weights, ess = weigh(kernels.add_scaled(-S, -self.beta, f))
        trust = np.minimum((ess - 1) / (self.full_ess - 1), 1)

        def mean(paths: Array) -> Array:
            return kernels.weighted_sum(weights, paths)

        means = np.zeros_like(mu)
        slopes = np.zeros_like(A)
        for k in range(1, K + 1):
            centre = mean(x[k])
            means[:, k, None] = centre
            if k < K:
                covariance, variance = map(mean, products(x[k], centre, xi[k]))
                slopes[:, k, None] = covariance / (delta * variance)
        A = damped(A, slopes, trust, *state.limits)
        end = means[:, -1:]
        mu = next_mean_path(mu, means - mu, end - mu[:, -1:], trust, state.time)
        tilted = kernels.add_scaled(mu, state.time, -self.lr * end)
        return state.replace(x=approach(w, self.lr, w + end), mu=tilted, A=A, ess=ess)
