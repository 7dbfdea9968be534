"""The move that annealing and tempering share."""

import numpy as np

from optsweep.methods.parts.weights import choose
from optsweep.protocol import Array, Known, Method, Noise, Number, Problem, State, fused


@fused
def decide(f_X: Array, f_Y: Array, T: Array, U: Array) -> tuple[Array, Array]:
    """Return whether U < exp((f(X) − f(Y))/T), and the value that the chain then has."""
    bar = f_X - T * np.log(U)
    # A chain that starts where f is undefined wanders until it is not.
    accepted = (f_Y < bar) | ~(bar < np.inf)
    return accepted, np.where(accepted, f_Y, f_X)  # type: ignore[return-value]


class Metropolis(Method):
    """N chains that each make a Metropolis move at a temperature T between `hot` and `cold`.

    In a bowl a chain's spread grows as √T. So do the proposals, which keeps the share of accepted
    moves level.
    """

    uses_gradient = False
    population = True
    setup_cost = "N"

    hot = Number("Highest temperature, in the units of f", "0.1 * f_unit", above=0, log=(1e-3, 1e4))
    cold = Number("Lowest temperature", "hot / 10000", above=0, factor=(1e-4, 1000))
    stride = Number(
        "Standard deviation of a proposal when hottest",
        "width / (4 * sqrt(m))",
        above=0,
        factor=(0.01, 10),
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        return state.replace(f=problem.value(state.x))

    def move(self, state: State, Y: Array, T: Array, problem: Problem, noise: Noise) -> State:
        """Xₖ ← Yₖ with probability min(1, exp((f(Xₖ) − f(Yₖ))/T))"""
        accepted, f = decide(state.f, problem.value(Y), T, noise.uniform(count=self.N, size=1))
        return state.replace(x=choose(accepted, Y, state.x, out=(Y,)), f=f)

    def schedule_ended(self, state: State, move: float) -> bool:
        return False  # A refused move is no sign of rest.

    @classmethod
    def check(cls, known: Known) -> None:
        if known["cold"] > known["hot"]:
            raise ValueError("cold must not be above hot")
