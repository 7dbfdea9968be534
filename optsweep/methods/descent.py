"""The three optimizers, which turn a method's direction into a move."""

from optsweep import kernels
from optsweep.arrays import Array, full
from optsweep.methods.base import Method, Noise, Problem, State
from optsweep.parameters import Choice, Number

#: They keep 0, 1 and 2 moments of the direction.
OPTIMIZERS = ("sgd", "momentum", "adam")


class Descent(Method):
    """A method that hands its whole direction d to an optimizer.

    - `sgd`: x ← x − lr·d
    - `momentum`: v ← 0.9v + d, x ← x − lr·v
    - `adam`: Kingma and Ba (2015), with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8
    """

    optimizer = Choice("How a direction becomes a move", *OPTIMIZERS)
    lr = Number(
        "Learning rate",
        "5 * width / steps if adam else 1 / max(5000 / width, curvature / 1.9)",
        above=0,
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        (runs, points, m), moments = state.x.shape, OPTIMIZERS.index(self.optimizer)
        return state.replace(moments=full((runs, moments * points, m), 0.0))

    def descend(self, state: State, direction: Array, decay: Array | None = None) -> State:
        """Move against direction + decay·x."""
        if decay is not None:
            if self.optimizer == "sgd":  # One pass over the particles instead of two.
                x = kernels.add_scaled(-self.lr * direction, 1 - self.lr * decay, state.x)
                return state.replace(x=x)
            direction = kernels.add_scaled(direction, decay, state.x)
        if self.optimizer == "adam":
            x = kernels.adam(state.x, self.lr, direction, state.moments, state.t)
            return state.replace(x=x)
        if self.optimizer == "momentum":
            direction = kernels.add_scaled(direction, 0.9, state.moments)
            state = state.replace(moments=direction)
        return state.replace(x=kernels.add_scaled(state.x, -self.lr, direction))
