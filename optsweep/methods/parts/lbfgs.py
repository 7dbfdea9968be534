"""A local descent for a batch of runs, each of which stops paying once it has converged."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from optsweep.protocol import Array, Problem, kernels

MEMORY = 6


def lbfgs(problem: Problem, x: Array, reach: Array, tolerance: Array, trials: int) -> Array:
    """Descend by L-BFGS (Nocedal, 1980) until a move is shorter than `tolerance`.

    The first move has length `reach`. There is no line search: a trial that is not lower still
    teaches its curvature, and the next one goes a quarter as far.
    """
    value, gradient = problem.value_and_gradient(x)
    scale = reach / np.sqrt(kernels.dot(gradient, gradient))
    share, going = np.ones_like(value), np.ones_like(value, bool)
    history: deque[tuple[Array, Array, Array]] = deque(maxlen=MEMORY)
    for _ in range(trials):
        s = -share * _inverse_hessian_times(gradient, history, scale)
        going &= kernels.dot(s, s) > tolerance**2
        if not going.any():
            break
        new_value, new_gradient = problem.value_and_gradient(x + s, where=going)
        y = new_gradient - gradient
        sy = kernels.dot(s, y)
        convex, lower = going & (sy > 0), going & (new_value < value)
        history.append((s, np.where(convex, y, 0), np.where(convex, 1 / sy, 0)))
        scale = np.where(convex, sy / kernels.dot(y, y), 2 * scale)
        share = np.where(lower, np.minimum(4 * share, 1), share / 4)
        x, value = np.where(lower, x + s, x), np.where(lower, new_value, value)
        gradient = np.where(lower, new_gradient, gradient)
    return x


def _inverse_hessian_times(
    q: Array, history: Sequence[tuple[Array, Array, Array]], scale: Array
) -> Array:
    """The two-loop recursion, over moves s, changes of the gradient y, and ρ = 1/(s·y)."""
    alphas = []
    for s, y, rho in reversed(history):
        alphas.append(rho * kernels.dot(s, q))
        q = kernels.add_scaled(q, -alphas[-1], y)
    q = scale * q
    for s, y, rho in history:
        q = kernels.add_scaled(q, alphas.pop() - rho * kernels.dot(y, q), s)
    return q
