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
        temperature = self.hot * (self.cold / self.hot) ** (state.t / max(problem.steps - 1, 1))
        proposals = noise.normal(state.x, self.deviation(temperature), count=self.N)
        x, value = self.move(state, proposals, temperature, problem, noise)
        return state.replace(x=x, value=value)
