"""Each run's own instance of a landscape: f(x) = f₀(Q(x − optimum) + minimizer of f₀).

A confined f₀ is evaluated at the nearest point of its box, and methods see that value plus a
penalty for the distance. Unlike a mirror image, that leaves a funnel a funnel. Its gradient there
is the projected one, since the penalty's own slope would drown a coordinate in which f₀ is flat.

A shift moves f₀ but not its bounds, so the part of its box that leaves them is walled off. Else an
optimum at the centre would stay midway between the walls, where averaging finds it for free.
"""

import copy
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.catalogue import function_of
from optsweep.core.arrays import LANES, Array, Mask, full, operand, take
from optsweep.core.box import Box, spread_of, stiffness
from optsweep.core.cell import Landscape
from optsweep.core.pulse import pulse
from optsweep.engine.rotation import Rotations
from optsweep.protocol.function import Call, Function
from optsweep.protocol.noise import Noise, Purpose


class Evaluation(NamedTuple):
    """An evaluation: the `true` values, those with noise, and what a method is told."""

    true: Array
    noisy: Array
    values: Array
    gradients: Array | None


class Instances:
    """The instances that a batch of runs meets. They depend on the seed and the run's index alone.

    Points are in the methods' coordinates. Nothing is counted here.

    Attributes:
        optimum: (runs, 1, m), where each run's minimum lies; NaN if that is unknown.
        rotations: each run's Q, if the landscape is rotated.
    """

    def __init__(
        self, function: Function, landscape: Landscape, seed: int, runs: NDArray[np.uint64]
    ) -> None:
        self.landscape = landscape
        self.runs = runs
        self.box = Box(landscape)
        self.function = function
        self._seed = seed
        self._evaluate = function.evaluator(landscape, seed)
        self._random = function.is_random(landscape)
        self.noisy = self._random or landscape.noise > 0
        low, high = landscape.ends
        shape = (len(runs), 1, landscape.free)
        minimizer = full(shape, self.box.inward(function.minimizers(landscape, seed, runs)))
        if landscape.shift == "random":
            margin = 0.1 * (high - low)
            noise = Noise(seed, runs, landscape.free, Purpose.SHIFT)
            self.optimum = noise.uniform(low + margin, high - margin)
            self._shift = full(shape, self.optimum - minimizer)
        else:
            self._shift = full(shape, self.box.inward_move(landscape.shift))
            self.optimum = full(shape, minimizer + self._shift)
        #: The corners of what is left of f₀'s box, if a shift has cut it.
        self._walls: tuple[Array, ...] = ()
        if landscape.confined and landscape.shift != 0:
            # The optimum is never walled off, even by a shift that takes it out of the bounds.
            corners = np.fmin(low - self._shift, minimizer), np.fmax(high - self._shift, minimizer)
            self._walls = tuple(full(shape, corner.clip(low, high)) for corner in corners)
        self.rotations = None
        if landscape.rotate:
            self.rotations = Rotations.random(Noise(seed, runs, landscape.free, Purpose.ROTATION))
            self._shift = full(shape, -minimizer)

    @cached_property
    def stiffness(self) -> float:
        landscape = self.landscape
        spread = landscape.spread
        if spread is None and not landscape.confined:  # A method keeps to the box by choice.
            values = self.function.values(landscape, self.box.sample())
            spread = spread_of(values, landscape.minimum)
        return stiffness(landscape, spread)

    def evaluate(
        self, x: Array, gradient: bool, wanted: Mask, noise: Noise | None = None
    ) -> Evaluation:
        """Evaluate the points that are `wanted`. Without `noise`, nothing is random."""
        z = self.rotations.apply(x, self.optimum) if self.rotations else operand(x)
        argument = z
        shift = self._shift
        outside = False
        if self.landscape.confined:
            inside, squares, outside = self._confine(z)
            argument = inside
            shift = _NO_SHIFT
        if self.box.scaled:
            argument = self.outward(argument if shift is _NO_SHIFT else argument - shift)
            shift = _NO_SHIFT

        call = Call(argument, shift, gradient, self.runs, wanted, noise if self._random else None)
        true, noisy, gradients = self._answer(call, noise)

        values = noisy
        if gradients is not None and self.box.scaled:
            gradients = kernels.unstretch(gradients, self.box.free, self.box.ranges)
        if outside:
            values = kernels.add_scaled(noisy, self.stiffness, squares)
        if outside and gradients is not None:
            # A point that was put on a wall may lie beyond it by the rounding of its shift.
            margin = 1e-12 * max(map(abs, self.landscape.ends))
            kernels.push_back(gradients, z, self._shift, inside, margin, out=(gradients,))
        if self.rotations and gradients is not None:
            gradients = self.rotations.undo(gradients)
        return Evaluation(true, noisy, values, gradients)

    def _confine(self, z: Array) -> tuple[Array, Array, bool]:
        """Return f₀'s argument, its squared distance from the shifted point, and if any has one."""
        if not self._walls:
            return kernels.confine(z, self._shift, *self.landscape.ends)
        unconfined = kernels.add_scaled(z, -1.0, self._shift)
        inside = kernels.clip(unconfined, *self._walls)
        squares = kernels.squared_distance(unconfined, inside)
        return inside, squares, bool((squares > 0).any())

    def _answer(self, call: Call, noise: Noise | None) -> tuple[Array, Array, Array | None]:
        """Return the function's true values, and its values and gradients with their noise."""
        noisy, gradients = self._evaluate(call)
        true = noisy
        pulse.beats += 1
        if call.noise:
            true, _ = self._evaluate(call._replace(gradient=False, noise=None))
        if noise and self.landscape.noise:
            deviation = self.landscape.noise
            _, points, m = call.x.shape
            noisy = noise.normal(noisy, deviation, count=points, size=1)
            if gradients is not None:
                gradients = noise.normal(gradients, deviation, count=points, size=m)
        return true, noisy, gradients

    def noise_at(self, spent: NDArray[Any], purpose: Purpose) -> Noise | None:
        """Return the noise of each run's call after this many evaluations, if there is any.

        So a call that only other runs of the batch take part in changes nothing.
        """
        if not self.noisy:
            return None
        runs = self.runs | spent.astype(np.uint64) << np.uint64(32)
        return Noise(self._seed, runs, self.landscape.m, purpose)

    def project(self, x: Array) -> Array:
        """Return the points at which `x` is really evaluated."""
        if not self.landscape.confined:
            return x
        low, high = self._walls or self.landscape.ends
        if not self.rotations:
            return kernels.clip(x, low + self._shift, high + self._shift)
        z = self.rotations.apply(x, self.optimum) - self._shift
        return x + self.rotations.undo(kernels.clip(z, low, high) - z)

    def outward(self, x: Array) -> Array:
        """Return points in the user's units."""
        box = self.box
        return kernels.stretch(operand(x), box.low, box.high) if box.scaled else operand(x)

    def take(self, lanes: NDArray[np.intp]) -> Self:
        """Return the instances of some of the runs."""
        some = copy.copy(self)
        some.runs = self.runs[lanes]
        some.optimum = take(self.optimum, lanes)
        some._shift = take(self._shift, lanes)
        some._walls = tuple(take(corner, lanes) for corner in self._walls)
        some.rotations = self.rotations and self.rotations.take(lanes)
        return some


_NO_SHIFT = operand(0.0)


def _instance(landscape: Landscape, seed: int, index: int) -> Instances:
    return Instances(function_of(landscape), landscape, seed, np.full(LANES, index, np.uint64))


def read_at(landscape: Landscape, seed: int, index: int, x: Array) -> tuple[Array, Mask]:
    """Evaluate the instance of run `index` at the user's points, (points, m), without noise.

    Return the values that methods see, and which of those include a penalty.
    """
    instance = _instance(landscape, seed, index)
    # Every lane holds the same instance, so the points are dealt out among them.
    dealt = np.resize(instance.box.inward(x), (LANES, -(-len(x) // LANES), landscape.free))
    wanted = np.arange(LANES * dealt.shape[1]).reshape(LANES, -1, 1) < len(x)
    evaluation = instance.evaluate(dealt, False, wanted)
    values, true = (array.ravel()[: len(x)] for array in (evaluation.values, evaluation.true))
    return values, values > true


def values_at(landscape: Landscape, seed: int, index: int, x: Array) -> Array:
    return read_at(landscape, seed, index, x)[0]


def minimizer_of(landscape: Landscape, seed: int, index: int) -> Array | None:
    """Return where the instance of run `index` has its minimum, if that is known."""
    if landscape.minimizer is None:
        return None
    instance = _instance(landscape, seed, index)
    return instance.outward(instance.optimum)[0, 0].copy()
