from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.metropolis import Metropolis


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
        progress = state.t / max(problem.steps - 1, 1)
        return self.move(state, self.hot * (self.cold / self.hot) ** progress, problem, noise)
