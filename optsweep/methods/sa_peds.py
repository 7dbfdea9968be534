import numpy as np

from optsweep.methods.parts.descent import OPTIMIZERS, Descent
from optsweep.protocol import Array, Choice, Noise, Number, Problem, State, kernels


class SaPeds(Descent):
    """SA-PEDS: descend a Gaussian smoothing of f while the smoothing shrinks.

    σₜ = max(sigma − t·shrink, 0)
    R₁…R_N ~ N(θ, σₜ²I)
    θ ← opt(mean of ∇f(Rₖ))

    With `shrink` 0 this is randomized smoothing (Duchi, Bartlett and Wainwright, 2012).
    From C. Chen, On the global minimum convergence of non-convex deterministic functions via
    Stochastic Approximation (2023), where `shrink` is α.
    """

    name = "sa_peds"

    optimizer = Choice(Descent.parameters()["optimizer"].meaning, *OPTIMIZERS, default="adam")
    sigma = Number(
        "Standard deviation of the samples at the start", "width / 4", least=0, factor=(0.01, 4)
    )
    shrink = Number("What σ loses each step", "sigma / (0.8 * steps)", least=0, factor=(0.7, 3))

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        sigma = self.sigma_at(state.t)
        R = noise.normal(state.x, sigma, count=self.N)
        return self.opt(state, kernels.mean(problem.gradient(R)))

    def sigma_at(self, t: int) -> Array:
        return np.maximum(self.sigma - t * self.shrink, 0)

    def schedule_ended(self, state: State, move: float) -> np.ndarray:
        return (self.sigma_at(state.t) == 0) | (self.shrink == 0)
