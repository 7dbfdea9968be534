import numpy as np

from optsweep import kernels
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.free_energy import FreeEnergyDescent
from optsweep.parameters import Flag, Number


class Lbgd(FreeEnergyDescent):
    """Langevin based gradient descent: find ⟨x⟩ as the mean of a Langevin chain of N steps.

    x ← x − dt·(β∇f(x) + (x − w)/T) + √(2dt)·ξ, N times from x = w, with ξ ~ N(0, I)
    ⟨x⟩ = the mean of those N points
    w ← w + lr·(⟨x⟩ − w)

    The chain is stable only while dt·(β·curvature + 1/T) < 2.
    From P. Pavanelli, Optimization through control based gradient descent (2018), section 1.1.
    """

    name = "lbgd"
    points_held = "1"

    dt = Number(
        "Time step of the chain", "1 / max(80 * max(beta, 1) / T, beta * curvature)", above=0
    )
    warm_start = Flag("Start each chain where the last one ended, and not at w", False)

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        return state.replace(chain=state.x)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        x, total = state.chain if self.warm_start else state.x, np.zeros_like(state.x)
        pull, rate, deviation = self.dt / self.T, -self.dt * self.beta, np.sqrt(2 * self.dt)
        anchor, kept = pull * state.x, 1 - pull
        for _ in range(self.N):
            drawn = kernels.add_scaled(noise.normal(anchor, deviation), kept, x)
            x = kernels.add_scaled(drawn, rate, problem.gradient(x))
            total += x
        return self.approach(state, total / self.N).replace(chain=x)
