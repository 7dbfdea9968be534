import numpy as np

from optsweep import kernels
from optsweep.arrays import full
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.metropolis import Metropolis


class Tempering(Metropolis):
    """Parallel tempering: N chains on a ladder of temperatures, where neighbours trade places.

    Tₖ = cold·(hot/cold)^(k/(N − 1)) for k = 0…N − 1
    Each chain makes the move of `annealing` at its own temperature. Then, for every k as even or
    odd as t, Xₖ and Xₖ₊₁ swap with probability min(1, exp((1/Tₖ − 1/Tₖ₊₁)(f(Xₖ) − f(Xₖ₊₁)))).

    From Swendsen and Wang (1986), and Geyer (1991).
    """

    name = "tempering"

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        rungs = full((len(state.x), self.N, 1), np.linspace(0, 1, self.N)[:, None])
        ladder = self.cold * np.exp(rungs * np.log(self.hot / self.cold))
        state = state.replace(ladder=ladder, coldness=1 / ladder, strides=self.deviation(ladder))
        return super().init(state, problem, noise)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        proposals = noise.normal(state.x, state.strides, count=self.N)
        moved = self.move(state, proposals, state.ladder, problem, noise)
        lots = noise.uniform(count=max(self.N // 2, 1), size=1)
        x, value = kernels.exchange(*moved, state.coldness, lots, first=state.t % 2)
        return state.replace(x=x, value=value)
