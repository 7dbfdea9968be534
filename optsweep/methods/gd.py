from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.descent import Descent


class GradientDescent(Descent):
    """Gradient descent from one point.

    x ← opt(∇f(x))
    """

    name = "gd"
    uses_N = False

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        return self.descend(state, problem.gradient(state.x))
