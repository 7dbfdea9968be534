import numpy as np

from optsweep.arrays import Array, unpacked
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
        rungs = np.linspace(0, 1, self.N)[:, None, None]
        ladder = unpacked(self.cold.T * np.exp(rungs * np.log(self.hot / self.cold).T))
        return super().init(state, problem, noise).replace(ladder=ladder)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        state = self.move(state, state.ladder, problem, noise)
        lower, upper = np.s_[:, state.t % 2 : -1 : 2], np.s_[:, state.t % 2 + 1 :: 2]
        if pairs := state.value[upper].shape[1]:
            gain = 1 / state.ladder[lower] - 1 / state.ladder[upper]
            gain *= state.value[lower] - state.value[upper]
            swapping = np.log(noise.uniform(count=pairs, size=1)) < gain
            for array in (state.x, state.value):  # The move made both anew.
                _exchange(array[lower], array[upper], swapping)
        return state


def _exchange(a: Array, b: Array, where: np.ndarray) -> None:
    """Swap in place, bit for bit. It has no branch to mispredict, as `np.where` does."""
    first, second = a.view(np.int64), b.view(np.int64)
    difference = first ^ second
    difference &= -where.astype(np.int64)
    first ^= difference
    second ^= difference
