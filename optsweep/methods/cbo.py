import numpy as np

from optsweep.protocol import Array, Choice, Method, Noise, Number, Problem, State, fused, kernels


@fused
def anisotropic(X: Array, c: Array, lam: Array, dt: Array, xi: Array) -> Array:
    return X - lam * dt * (X - c) + (X - c) * xi


@fused
def isotropic(X: Array, c: Array, lam: Array, dt: Array, xi: Array, distance: Array) -> Array:
    return X - lam * dt * (X - c) + distance * xi


class Cbo(Method):
    """Consensus-based optimization: N particles drift to their weighted mean, and diffuse about it.

    c = Σₖ softmax(−alpha·f(X))ₖ Xₖ
    ξₖ ~ N(0, sigma²·dt·I)
    Xₖ ← Xₖ − lam·dt·(Xₖ − c) + Dₖξₖ

    Dₖ is diag(Xₖ − c) if the `diffusion` is anisotropic, and ‖Xₖ − c‖ if it is isotropic.
    It returns c.
    From Pinnau, Totzeck, Tse and Martin (2017), and Carrillo, Jin, Li and Zhu (2021).
    """

    name = "cbo"
    revision = 2
    uses_gradient = False
    population = True

    diffusion = Choice("Whether each coordinate has its own noise", "anisotropic", "isotropic")
    alpha = Number("How strongly the mean favours low values", 10_000, least=0)
    lam = Number("Rate of the drift", 1, least=0)
    dt = Number("Time step", 0.1, above=0)
    sigma = Number("Strength of the noise", "3 if anisotropic else 1.5 / sqrt(m)", least=0)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        X = state.x
        c = kernels.weighted_sum(kernels.softmax(-self.alpha * problem.value(X)), X)
        xi = noise.normal(0.0, self.sigma * np.sqrt(self.dt), count=self.N)
        if self.diffusion == "anisotropic":
            X = anisotropic(X, c, self.lam, self.dt, xi)
        else:
            X = isotropic(X, c, self.lam, self.dt, xi, np.sqrt(kernels.squared_distance(X, c)))
        return state.replace(x=X, result=c)
