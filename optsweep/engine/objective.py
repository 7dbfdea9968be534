"""The function as a whole-run solver sees it."""

import numpy as np
from numpy.typing import ArrayLike

from optsweep.arrays import Array
from optsweep.cell import Origin
from optsweep.engine.problem import Problem


class Objective:
    """One run's instance. It takes a point (m,), or many (points, m), which is quicker.

    Attributes:
        m: the dimension, without any coordinates that are fixed.
        low, high: the function's box, which is the unit cube if its ranges differ.
        bounds: the same as SciPy takes it, a pair for each coordinate.
        budget: the evaluations that the run may spend.
    """

    def __init__(self, problem: Problem, start: Origin) -> None:
        self._problem, self._start = problem, start
        self.m, self.low, self.high = problem.m, problem.low, problem.high
        self.bounds = [(self.low, self.high)] * self.m
        self.budget = problem.steps

    def __call__(self, x: ArrayLike) -> Array:
        """Return f: a number for a point, (points,) for many."""
        points, which = self._points(x)
        return self._problem.value(points)[0, which, 0]

    def gradient(self, x: ArrayLike) -> Array:
        """Return ∇f, in the shape of `x`."""
        return self.value_and_gradient(x)[1]

    def value_and_gradient(self, x: ArrayLike) -> tuple[Array, Array]:
        """Return f and ∇f for the price of one gradient."""
        points, which = self._points(x)
        values, gradients = self._problem.value_and_gradient(points)
        return values[0, which, 0], gradients[0, which]

    def fresh_starts(self, rng: np.random.Generator, count: int) -> Array:
        """Draw (count, m) points from the box in which runs start."""
        inward = self._problem.instances.box.inward
        return rng.uniform(inward(self._start.low), inward(self._start.high), (count, self.m))

    def penalty(self, overshoot: Array) -> Array:
        """Return what a confined function adds for lying this far outside its box."""
        return self._problem.instances.stiffness * np.square(overshoot).sum(axis=-1)

    @property
    def resolution(self) -> float:
        """A difference of values that is too small to matter, whatever the units of f."""
        spread, (best, _) = self._problem.landscape.spread, self._problem.ledger.best_seen
        return 1e-12 * (min(max(abs(best[0]), 1e-12 * spread), spread) if spread else 1)

    def _points(self, x: ArrayLike) -> tuple[Array, int | slice]:
        x = np.asarray(x, np.float64)
        if x.ndim > 2 or x.shape[-1:] != (self.m,) or not x.size:
            raise ValueError(f"x has shape ({self.m},) or (points, {self.m}), not {x.shape}")
        return x.reshape(1, -1, self.m), 0 if x.ndim == 1 else slice(None)
