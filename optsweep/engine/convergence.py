"""Whether a run has converged, whatever its method: no short step from its end leads lower.

The steps go along each coordinate, and along the run's own last moves. In a narrow valley only
those lead downhill.
"""

import copy
import itertools
from collections import deque
from collections.abc import Iterator

import numpy as np

from optsweep.core.arrays import LANES, Array
from optsweep.core.box import Box
from optsweep.core.cell import Cell, Job, Landscape
from optsweep.engine.instances import read_at
from optsweep.engine.run import run_alike
from optsweep.protocol.function import Call, Evaluator, Function
from optsweep.runs import Runs

#: Steps as shares of the ranges. A longer one is tried only where f has been level so far.
_SHARES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
#: Values are level if they differ by less than this share of their size and of the spread.
_LEVEL = 1e-9
_ROUNDING = 1e-14
_KEPT = 16


class Trail:
    """The last few points at which a lone run improved on its best value, before any shift."""

    def __init__(self) -> None:
        self.points: deque[Array] = deque(maxlen=_KEPT)
        self._best = np.inf

    def run(self, cell: Cell, function: Function) -> Runs:
        """Make the cell's first run, and follow it."""

        def evaluator(landscape: Landscape, seed: int) -> Evaluator:
            evaluate = function.evaluator(landscape, seed)
            return lambda call: self._note(call, *evaluate(call))

        followed = copy.copy(function)
        vars(followed)["evaluator"] = evaluator
        return run_alike([Job(cell, 0, 1)], followed)[0]

    def _note(
        self, call: Call, values: Array, gradients: Array | None
    ) -> tuple[Array, Array | None]:
        better = call.wanted & (values < self._best)
        if better.any():
            lowest = np.where(better, values, np.inf).argmin()
            lane, point, _ = np.unravel_index(lowest, values.shape)
            self._best = values[lane, point, 0]
            self.points.append((call.x[:, point, None] - call.shift)[lane, 0])
        return values, gradients


def why_unconverged(cell: Cell, x: Array, value: float, trail: Trail) -> str | None:
    """Return what shows that the end of the first run, `x` with its `value`, is no minimum."""
    landscape = cell.landscape
    ranges = Box(landscape).ranges
    level = _LEVEL * min(abs(value), landscape.spread or np.inf) + _ROUNDING * abs(value)
    rises = False
    directions = _directions(landscape, trail)
    # A few at a time, since the function may be expensive and one lower point is enough.
    while some := list(itertools.islice(directions, LANES)):
        open_ways = np.array(some)
        for share in _SHARES:
            values, beyond_wall = read_at(landscape, cell.seed, 0, x + share * ranges * open_ways)
            changes = values - value
            if (changes < -level).any():
                return f"a step of {share:g} of the range lowers f by {-np.nanmin(changes):.3g}"
            is_level = changes <= level
            rises |= not (is_level | beyond_wall).all()
            open_ways = open_ways[is_level]
            if not len(open_ways):
                break
    return None if rises else "it ended on flat ground"


def _directions(landscape: Landscape, trail: Trail) -> Iterator[Array]:
    """Yield directions and their opposites, in shares of the ranges, with a largest entry of 1."""
    box = Box(landscape)
    points = list(trail.points)
    moves = (points[-1] - earlier for earlier in points[-2::-5])
    axes = (np.eye(1, landscape.m, j)[0] for j in box.free.tolist())
    for move in itertools.chain(moves, axes):
        shares = move / np.where(box.ranges, box.ranges, np.inf)
        if shares.any():
            yield shares / abs(shares).max()
            yield -shares / abs(shares).max()
