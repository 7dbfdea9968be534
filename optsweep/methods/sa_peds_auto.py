import numpy as np

from optsweep.methods.parts.quasi_newton import descend
from optsweep.protocol import Array, Count, Method, Noise, Number, Problem, State, fused, kernels


@fused
def opposite(theta: Array, sigma: Array, z: Array) -> tuple[Array, Array]:
    return theta + sigma * z, theta - sigma * z


@fused
def estimates(z: Array, slope: Array, g_plus: Array, g_minus: Array) -> tuple[Array, Array, Array]:
    """Return a, b, and the terms of h's numerator. `slope` is (f₊ − f₋)/2σ."""
    return (g_plus + g_minus) * 0.5, z * slope, z * (g_plus - g_minus)


@fused
def newton(theta: Array, rate: Array, g: Array, low: Array, high: Array) -> Array:
    """Samples on a plateau, or where f is undefined, point nowhere."""
    moved = theta - rate * g
    return np.clip(np.where(np.isfinite(moved), moved, theta), low, high)


class SaPedsAuto(Method):
    """SA-PEDS that needs only the box and a budget: ever slower searches, each finished locally.

    Searches take L = first, 2·first, 4·first, … steps. In each, σ falls geometrically from `sigma`
    to sigma/(3√L), and a step evaluates f and ∇f at θ ± σzₖ, with zₖ ~ N(0, I):

    aₖ = (∇f₊ + ∇f₋)/2 and bₖ = zₖ(f₊ − f₋)/2σ both estimate the gradient of the smoothed f
    g = the mean of a and the mean of b, weighted by their inverse variances
    h = Σ zₖ·(∇f₊ − ∇f₋) / (2σ Σ‖zₖ‖²), its mean curvature
    θ ← θ − (first/L)^¾ · g/√(h² + ‖g‖²/mσ²), clipped to the box

    That is a Newton step of at most σ a coordinate. L-BFGS ends each search, and the next begins
    at the best point so far. The falling σ is Gaussian homotopy, b is the estimate of evolution
    strategies, and the doubling follows the restarts of IPOP-CMA-ES (Auger and Hansen, 2005).
    """

    name = "sa_peds_auto"
    revision = 3
    uses_N = False
    ends_at_best = True
    step_cost = points_held = "2 * pairs"

    pairs = Count("Pairs of opposite samples in a step", 4, least=2)
    first = Count("Steps of the first search", 8, least=2)
    sigma = Number("σ at the start of each search", "width / 4", above=0)
    tolerance = Number("The move below which a local finish ends", "1e-12 * width", above=0)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        m, mean, dot = problem.m, kernels.mean, kernels.dot
        L = self.first * 2 ** ((state.t // self.first + 1).bit_length() - 1)
        progress = (state.t + self.first - L) / (L - 1)
        sigma = self.sigma / (3 * L**0.5) ** progress
        z = noise.normal(count=self.pairs)
        points = opposite(state.x, sigma, z)
        (f_plus, g_plus), (f_minus, g_minus) = map(problem.value_and_gradient, points)

        a, b, rise = estimates(z, (f_plus - f_minus) / (2 * sigma), g_plus, g_minus)
        g = _by_inverse_variance(a, b)
        h = dot(mean(rise), 1.0) / (2 * sigma * mean(dot(z, z)))
        rate = (self.first / L) ** 0.75 / np.sqrt(h**2 + dot(g, g) / (m * sigma**2))
        theta = newton(state.x, rate, g, problem.low, problem.high)
        if progress == 1:
            theta = descend(problem, theta, sigma, self.tolerance, 100 * m + 2 * self.pairs * L)
            theta = np.where(np.isfinite(problem.best), problem.best, theta)
        return state.replace(x=theta)

    def schedule_ended(self, state: State, move: float) -> bool:
        return False


def _by_inverse_variance(a: Array, b: Array) -> Array:
    mean_a, mean_b = kernels.mean(a), kernels.mean(b)
    variance_a = kernels.mean(kernels.squared_distance(a, mean_a))
    variance_b = kernels.mean(kernels.squared_distance(b, mean_b))
    return kernels.add_scaled(mean_a, variance_a / (variance_a + variance_b), mean_b - mean_a)
