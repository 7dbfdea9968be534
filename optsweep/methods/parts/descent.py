"""The three optimizers, which turn a method's direction into a move."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from optsweep.protocol import Array, Choice, Method, Noise, Number, Problem, State, full, fused

#: They keep 0, 1 and 2 moments of the direction.
OPTIMIZERS = ("sgd", "momentum", "adam")
BETA_1, BETA_2 = 0.9, 0.999
EPSILON = 1e-8


def sgd(d: Array, x: Array, lr: Array) -> Array:
    return x - lr * d


def momentum(d: Array, x: Array, lr: Array, v: Array) -> tuple[Array, Array]:
    v = 0.9 * v + d
    return x - lr * v, v


def adam(
    d: Array,
    x: Array,
    lr: Array,
    first: Array,
    second: Array,
    unbias_1: Array,
    unbias_2: Array,
    epsilon: Array,
) -> tuple[Array, Array, Array]:
    first = BETA_1 * first + (1 - BETA_1) * d
    second = BETA_2 * second + (1 - BETA_2) * d**2
    return x - lr * unbias_1 * first / (np.sqrt(second * unbias_2) + epsilon), first, second


@cache
def _one_pass(optimizer: Callable[..., Any], direction: Callable[..., Any], terms: int) -> Any:
    return fused(lambda *arrays: optimizer(direction(*arrays[:terms]), *arrays[terms:]))


class Descent(Method):
    """A method that hands its whole direction d to an optimizer.

    - `sgd`: x ← x − lr·d
    - `momentum`: v ← 0.9v + d, x ← x − lr·v
    - `adam`: Kingma and Ba (2015), with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8·f_unit/x_unit
    """

    optimizer = Choice("How a direction becomes a move", *OPTIMIZERS)
    lr = Number(
        "Learning rate",
        "5 * width / steps if adam else 1 / max(5000 * f_unit / (width * x_unit), curvature / 1.9)",
        above=0,
        factor=(0.03, 300),
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        zeros = [full(state.x.shape, 0.0) for _ in range(OPTIMIZERS.index(self.optimizer))]
        return state.replace(moments=zeros, epsilon=EPSILON * problem.gradient_unit)

    @staticmethod
    def direction(d: Array) -> Array:
        """A method may work its direction out of several terms, in the pass that makes the move."""
        return d

    def opt(self, state: State, *terms: Array) -> State:
        """x ← opt(direction(terms))"""
        optimizer = (sgd, momentum, adam)[len(state.moments)]
        move = _one_pass(optimizer, self.direction, len(terms))
        if optimizer is sgd:
            return state.replace(x=move(*terms, state.x, self.lr))
        constants: list[float] = []
        if optimizer is adam:
            unbias = [1 / (1 - beta ** (state.t + 1)) for beta in (BETA_1, BETA_2)]
            constants = [*unbias, state.epsilon]
        x, *moments = move(*terms, state.x, self.lr, *state.moments, *constants)
        return state.replace(x=x, moments=moments)
