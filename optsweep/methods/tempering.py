import numpy as np

from optsweep.methods.parts.metropolis import Metropolis
from optsweep.protocol import Array, Noise, Problem, State, full, fused


@fused
def log_odds(gap: Array, f_k: Array, f_next: Array, U: Array) -> Array:
    """Above 0 just if U < exp(gap·(f(Xₖ) − f(Xₖ₊₁)))."""
    return gap * (f_k - f_next) - np.log(U)


@fused
def swap(odds: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return np.where(odds > 0, b, a), np.where(odds > 0, a, b)


class Tempering(Metropolis):
    """Parallel tempering: N chains on a ladder of temperatures, where neighbours trade places.

    Tₖ = cold·(hot/cold)^(k/(N − 1)) for k = 0…N − 1
    Yₖ = Xₖ + stride·√(Tₖ/hot)·ξₖ, with ξₖ ~ N(0, I)
    Xₖ ← Yₖ with probability min(1, exp((f(Xₖ) − f(Yₖ))/Tₖ))
    for every k as even or odd as t:
        swap Xₖ and Xₖ₊₁ with probability min(1, exp((1/Tₖ − 1/Tₖ₊₁)(f(Xₖ) − f(Xₖ₊₁))))

    From Swendsen and Wang (1986), and Geyer (1991).
    """

    name = "tempering"

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        rungs = full((len(state.x), self.N, 1), np.linspace(0, 1, self.N)[:, None])
        T = self.cold * np.exp(rungs * np.log(self.hot / self.cold))
        strides = self.stride * np.sqrt(T / self.hot)
        gaps = 1 / T[:, :-1] - 1 / T[:, 1:]
        return super().init(state.replace(T=T, strides=strides, gaps=gaps), problem, noise)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        Y = noise.normal(state.x, state.strides, count=self.N)
        state = self.move(state, Y, state.T, problem, noise)
        parity = state.t % 2
        pairs = (self.N - parity) // 2
        if pairs:
            k = np.s_[:, parity:-1:2]
            above = np.s_[:, parity + 1 :: 2]
            U = noise.uniform(count=pairs, size=1)
            odds = log_odds(state.gaps[:, parity::2], state.f[k], state.f[above], U)
            for array in state.x, state.f:
                swap(odds, array[k], array[above], out=(array[k], array[above]))
        return state
