"""Each run's own instance of a landscape: f(x) = f₀(Q(x − optimum) + minimizer of f₀)."""

import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray

from optsweep.arrays import LANES, Array, Mask, full, operand, take
from optsweep.cell import Landscape
from optsweep.engine.noise import Noise, Purpose
from optsweep.engine.rotation import Rotations
from optsweep.functions.base import Function, Query


class Instances:
    """The instances that a batch of runs meets. They depend on the seed and the run's index alone.

    Attributes:
        optimum: (runs, 1, m), where each run's minimum lies; NaN if that is unknown.
        rotations: each run's Q, if the landscape is rotated.
    """

    def __init__(
        self, function: Function, landscape: Landscape, seed: int, runs: NDArray[np.uint64]
    ) -> None:
        self.landscape, self.runs = landscape, runs
        self._evaluate = function.evaluator(landscape, seed)
        shape = (len(runs), 1, landscape.m)
        minimizer = full(shape, function.minimizers(landscape, seed, runs))
        if landscape.shift == "random":
            low, high = landscape.bounds
            margin = 0.1 * (high - low)
            noise = Noise(seed, runs, landscape.m, Purpose.SHIFT)
            self.optimum = noise.uniform(low + margin, high - margin)
            self._shift = full(shape, self.optimum - minimizer)
        else:
            self._shift = full(shape, landscape.shift)
            self.optimum = full(shape, minimizer + self._shift)
        self.rotations = None
        if landscape.rotate:
            self.rotations = Rotations.random(Noise(seed, runs, landscape.m, Purpose.ROTATION))
            self._shift = full(shape, -minimizer)

    def evaluate(
        self, x: Array, gradient: bool, wanted: Mask, noise: Noise | None = None
    ) -> tuple[Array, Array | None]:
        """Return the values at `x`, and the gradients if asked for. Nothing is counted here."""
        x = self.rotations.apply(x, self.optimum) if self.rotations else operand(x)
        values, gradients = self._evaluate(
            Query(x, self._shift, gradient, self.runs, wanted, noise)
        )
        if self.rotations and gradients is not None:
            gradients = self.rotations.undo(gradients)
        return values, gradients

    def take(self, lanes: NDArray[np.intp]) -> Self:
        """Return the instances of some of the runs."""
        some = copy.copy(self)
        some.runs = self.runs[lanes]
        some.optimum, some._shift = take(self.optimum, lanes), take(self._shift, lanes)
        some.rotations = self.rotations and self.rotations.take(lanes)
        return some


def _instance(landscape: Landscape, seed: int, index: int) -> Instances:
    from optsweep.catalogue import function_of  # The catalogue's methods import this module.

    return Instances(function_of(landscape), landscape, seed, np.full(LANES, index, np.uint64))


def values_at(landscape: Landscape, seed: int, index: int, x: Array) -> Array:
    """Evaluate the instance of run `index` at points of shape (points, m)."""
    # Every lane holds the same instance, so the points are dealt out among them.
    dealt = np.resize(x, (LANES, -(-len(x) // LANES), landscape.m))
    everywhere = np.ones((LANES, 1, 1), bool)
    values, _ = _instance(landscape, seed, index).evaluate(dealt, False, everywhere)
    return values.ravel()[: len(x)]


def minimizer_of(landscape: Landscape, seed: int, index: int) -> Array | None:
    """Return where the instance of run `index` has its minimum, if that is known."""
    if landscape.minimizer is None:
        return None
    return _instance(landscape, seed, index).optimum[0, 0].copy()
