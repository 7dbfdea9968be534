import numpy as np

from optsweep.methods.parts.metropolis import Metropolis
from optsweep.protocol import Noise, Problem, State


class Annealing(Metropolis):
    """Simulated annealing of N independent chains, cooled geometrically.

    Tₜ = hot·(cold/hot)^(t/(steps − 1))
    Yₖ = Xₖ + stride·√(Tₜ/hot)·ξₖ, with ξₖ ~ N(0, I)
    Xₖ ← Yₖ with probability min(1, exp((f(Xₖ) − f(Yₖ))/Tₜ))

    From Kirkpatrick, Gelatt and Vecchi (1983).
    """

    name = "annealing"
    independent = True

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        T = self.hot * (self.cold / self.hot) ** (state.t / max(problem.steps - 1, 1))
        Y = noise.normal(state.x, self.stride * np.sqrt(T / self.hot), count=self.N)
        return self.move(state, Y, T, problem, noise)
