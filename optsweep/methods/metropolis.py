"""The move that annealing and tempering share."""

import numpy as np

from optsweep import kernels
from optsweep.arrays import Array
from optsweep.cell import Cell
from optsweep.methods.base import Method, Noise, Problem, State
from optsweep.parameters import Number


class Metropolis(Method):
    """N chains that each make a Metropolis move at a temperature T between `hot` and `cold`.

    Y = X + stride·√(T/hot)·ξ, with ξ ~ N(0, I)
    X ← Y with probability min(1, exp((f(X) − f(Y))/T))

    In a bowl a chain's spread grows as √T, so this keeps the share of accepted moves level.
    """

    uses_gradient = False
    population = True
    setup_cost = "N"

    hot = Number("Highest temperature, in the units of f", 0.1, above=0)
    cold = Number("Lowest temperature", "hot / 10000", above=0)
    stride = Number("Deviation of a proposal when hottest", "width / (4 * sqrt(m))", above=0)

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        return state.replace(value=problem.value(state.x))

    def move(
        self, state: State, proposals: Array, temperature: Array, problem: Problem, noise: Noise
    ) -> tuple[Array, Array]:
        """Return the chains' next points, and their values."""
        values, lots = problem.value(proposals), noise.uniform(count=self.N, size=1)
        return kernels.metropolis(proposals, values, state.x, state.value, temperature, lots)

    def deviation(self, temperature: Array) -> Array:
        return self.stride * np.sqrt(temperature / self.hot)

    def schedule_ended(self, state: State, move: float) -> bool:
        return False  # A refused move is no sign of rest.

    @classmethod
    def check(cls, cell: Cell) -> None:
        if cell.params["cold"] > cell.params["hot"]:  # type: ignore[operator]
            raise ValueError("cold must not be above hot")
