import numpy as np

from optsweep import kernels
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.free_energy import FreeEnergyDescent
from optsweep.methods.weights import weigh


class Cbgd(FreeEnergyDescent):
    """Control based gradient descent: find ⟨x⟩ from values alone, by sampling under a control u.

    Xₖ = w + uT + Wₖ, with W₁…W_N ~ N(0, T·I)
    Sₖ = βf(Xₖ) + ½T‖u‖² + u·Wₖ
    ⟨x⟩ = Σ softmax(−S)ₖ Xₖ
    w ← w + lr·(⟨x⟩ − w), and u ← (⟨x⟩ − w)/T at the new w

    From P. Pavanelli, Optimization through control based gradient descent (2018), section 2.1.
    """

    name = "cbgd"
    uses_gradient = False

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        return state.replace(u=np.zeros_like(state.x))

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        aim = kernels.add_scaled(state.x, self.T, state.u)
        samples = noise.normal(aim, np.sqrt(self.T), count=self.N)
        # This is −S, but for terms that all samples share and that the softmax removes.
        logs = kernels.add_scaled(
            kernels.dot(-state.u, samples), -self.beta, problem.value(samples)
        )
        weights, ess = weigh(logs)
        mean = kernels.weighted_sum(weights, samples)
        state = self.approach(state, mean)
        return state.replace(u=(mean - state.x) / self.T, ess=ess)
