import numpy as np

from optsweep import kernels
from optsweep.arrays import Array
from optsweep.methods.base import Method, Noise, Problem, State
from optsweep.methods.lbfgs import lbfgs
from optsweep.parameters import Count, Number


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
    uses_N = False
    ends_at_best = True
    step_cost = points_held = "2 * pairs"

    pairs = Count("Pairs of opposite samples in a step", 4, least=2)
    first = Count("Steps of the first search", 8, least=2)
    sigma = Number("Deviation of the samples at the start of each search", "width / 4", above=0)
    tolerance = Number("The move below which a local finish ends", "1e-12 * width", above=0)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        length = self.first * 2 ** ((state.t // self.first + 1).bit_length() - 1)
        progress = (state.t + self.first - length) / (length - 1)
        sigma = self.sigma / (3 * length**0.5) ** progress

        g, h = _smoothed_derivatives(problem, state.x, sigma, noise.normal(count=self.pairs))
        rate = (self.first / length) ** 0.75 / np.sqrt(
            h**2 + kernels.dot(g, g) / (problem.m * sigma**2)
        )
        x = kernels.add_scaled(state.x, -rate, g)
        # Samples on a plateau, or where f is undefined, point nowhere.
        x = np.where(np.isfinite(x), x, state.x).clip(problem.low, problem.high)
        if progress == 1:
            trials = 100 * problem.m + 2 * self.pairs * length
            x = lbfgs(problem, x, sigma, self.tolerance, trials)
            x = np.where(np.isfinite(problem.best), problem.best, x)
        return state.replace(x=x)

    def schedule_ended(self, state: State, move: float) -> bool:
        return False


def _smoothed_derivatives(
    problem: Problem, x: Array, sigma: Array, z: Array
) -> tuple[Array, Array]:
    """Return g and h."""
    f_plus, grad_plus = problem.value_and_gradient(kernels.add_scaled(x, sigma, z))
    f_minus, grad_minus = problem.value_and_gradient(kernels.add_scaled(x, -sigma, z))
    twice_a, twice_b = (
        grad_plus + grad_minus,
        kernels.add_scaled(0.0, (f_plus - f_minus) / sigma, z),
    )
    (a, a_scatter), (b, b_scatter) = _mean_and_scatter(twice_a), _mean_and_scatter(twice_b)
    g = kernels.add_scaled(a, a_scatter / (a_scatter + b_scatter), b - a) / 2
    rise = kernels.mean(kernels.dot(z, grad_plus) - kernels.dot(z, grad_minus))
    return g, rise / (2 * sigma * kernels.mean(kernels.dot(z, z)))


def _mean_and_scatter(samples: Array) -> tuple[Array, Array]:
    mean = kernels.mean(samples)
    return mean, kernels.mean(kernels.squared_distance(samples, mean))
