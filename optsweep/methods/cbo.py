import numpy as np

from optsweep import kernels
from optsweep.methods.base import Method, Noise, Problem, State
from optsweep.parameters import Choice, Number


class Cbo(Method):
    """Consensus-based optimization: N particles drift to their weighted mean, and diffuse about it.

    c = Σₖ softmax(−alpha·f(X))ₖ Xₖ
    Xₖ ← Xₖ − lam·dt·(Xₖ − c) + sigma·√dt·Dₖξₖ, with ξₖ ~ N(0, I)

    Dₖ is diag(Xₖ − c) if the `diffusion` is anisotropic, and ‖Xₖ − c‖ if it is isotropic.
    It returns c.
    From Pinnau, Totzeck, Tse and Martin (2017), and Carrillo, Jin, Li and Zhu (2021).
    """

    name = "cbo"
    uses_gradient = False
    population = True

    diffusion = Choice("Whether each coordinate has its own noise", "anisotropic", "isotropic")
    alpha = Number("How strongly the mean favours low values", 10_000, least=0)
    lam = Number("Rate of the drift", 1, least=0)
    dt = Number("Time step", 0.1, above=0)
    sigma = Number("Strength of the noise", "3 if anisotropic else 1.5 / sqrt(m)", least=0)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        x, drift, spread = state.x, -self.lam * self.dt, self.sigma * np.sqrt(self.dt)
        consensus = kernels.weighted_sum(kernels.softmax(-self.alpha * problem.value(x)), x)
        offset = kernels.add_scaled(x, -1.0, consensus)
        if self.diffusion == "anisotropic":
            factors = noise.normal(drift, spread, count=self.N)
            return state.replace(x=kernels.add_scaled(x, factors, offset), result=consensus)
        distance, kicks = (
            np.sqrt(kernels.dot(offset, offset)),
            noise.normal(0, spread, count=self.N),
        )
        drifted = kernels.add_scaled(x, drift, offset)
        return state.replace(x=kernels.add_scaled(drifted, distance, kicks), result=consensus)
