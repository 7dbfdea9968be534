from optsweep.methods.parts.descent import Descent
from optsweep.protocol import Noise, Problem, State


class GradientDescent(Descent):
    """Gradient descent from one point.

    x ← opt(∇f(x))
    """

    name = "gd"
    uses_N = False

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        return self.opt(state, problem.gradient(state.x))
