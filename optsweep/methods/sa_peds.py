import numpy as np

from optsweep import kernels
from optsweep.arrays import Array
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.descent import OPTIMIZERS, Descent
from optsweep.parameters import Choice, Number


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
    sigma = Number("Deviation of the samples at the start", "width / 4", least=0)
    shrink = Number("What the deviation loses each step", "sigma / (0.8 * steps)", least=0)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        samples = noise.normal(state.x, self.deviation(state.t), count=self.N)
        return self.descend(state, kernels.mean(problem.gradient(samples)))

    def deviation(self, t: int) -> Array:
        return np.maximum(self.sigma - t * self.shrink, 0)

    def schedule_ended(self, state: State, move: float) -> np.ndarray:
        return (self.deviation(state.t) == 0) | (self.shrink == 0)
