import numpy as np

from optsweep.methods.parts.evolution import numbered
from optsweep.protocol import Array, Choice, Method, Noise, Number, Problem, State, fused, kernels


@fused
def remember(P: Array, X: Array, f_P: Array, f_X: Array) -> Array:
    return np.where((f_X <= f_P) & np.isfinite(f_X), X, P)


@fused
def fly(
    X: Array,
    V: Array,
    P: Array,
    L: Array,
    chi: Array,
    U1: Array,
    U2: Array,
    low: Array,
    high: Array,
) -> tuple[Array, Array]:
    V = chi * (V + U1 * (P - X) + U2 * (L - X))
    inside = np.clip(X + V, low, high)
    return inside, np.where(inside == X + V, V, 0)


@fused
def on_ring(k: Array, N: Array, f_left: Array, f_own: Array, f_right: Array) -> Array:
    """Return the position of the best among a particle and its two neighbours."""
    left = f_left < f_own
    right = f_right < np.minimum(f_left, f_own)
    k = k + np.where(right, 1, np.where(left, -1, 0))
    return k + N * (k < 0) - N * (k >= N)


class Pso(Method):
    """Particle swarm optimization with constriction, inside the box.

    Pₖ ← Xₖ if f(Xₖ) ≤ f(Pₖ)
    Lₖ = the best P of all, or on a ring, of particle k and its two neighbours
    Vₖ ← chi·(Vₖ + U₁(Pₖ − Xₖ) + U₂(Lₖ − Xₖ)), with U₁, U₂ ~ U(0, pull) in each coordinate
    Xₖ ← Xₖ + Vₖ, and a coordinate that meets a wall stops there

    The particles start at rest. It returns the best P.
    From Kennedy and Eberhart (1995), and Clerc and Kennedy (2002).
    """

    name = "pso"
    uses_gradient = False
    population = True

    topology = Choice("Whose best points a particle knows", "global", "ring")
    pull = Number("Largest pull of each of the two best points", 2.05, least=0, linear=(1, 3))
    chi = Number(
        "Constriction. The default is that for a pull of 2.05", 0.7298, least=0, linear=(0.4, 0.95)
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        X = kernels.clip(state.x, problem.low, problem.high)
        k = numbered(len(state.x), self.N, 1)
        return state.replace(x=X, V=0 * X, P=1 * X, f=k + np.inf, k=k)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        s = state
        f_X = problem.value(state.x)
        P = remember(s.P, s.x, s.f, f_X, out=(s.P,))
        f = remember(s.f, f_X, s.f, f_X)
        best = kernels.pick(P, kernels.argmin(f))
        L = best
        if self.topology == "ring":
            L = kernels.pick(P, on_ring(s.k, self.N, np.roll(f, 1, 1), f, np.roll(f, -1, 1)))
        U1, U2 = (noise.uniform(0.0, self.pull, count=self.N) for _ in range(2))
        X, V = fly(s.x, s.V, P, L, self.chi, U1, U2, problem.low, problem.high, out=(U1, s.V))
        return s.replace(x=X, V=V, P=P, f=f, result=best)
