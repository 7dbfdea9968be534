"""The 24 noiseless BBOB functions on COCO's own instances, compiled, and with gradients.

Each value is COCO's less its instance's optimum, so that every instance has the minimum 0.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.core.arrays import LANES, Array, operand
from optsweep.core.cell import Landscape
from optsweep.core.criterion import Criterion
from optsweep.functions.bbob.definitions import compose
from optsweep.functions.bbob.draws import Draws
from optsweep.functions.bbob.maps import Map
from optsweep.protocol.function import Call, Evaluator, Function

#: The name of all 24 in a spec.
WHOLE_SUITE = "bbob"
#: COCO's groups, each by the number of its last function.
GROUPS = {
    5: "Separable",
    9: "Moderate conditioning",
    14: "High conditioning",
    19: "Multimodal with global structure",
    24: "Multimodal with weak structure",
}

#: COCO seeds an instance with 10,000 times its number, which must fit in 31 bits.
_INSTANCES = 200_000
_SLOPE = 5
#: Those with one basin about their minimizer. The others are judged by COCO's final target.
_ONE_BASIN = {1, 2, 6, *range(8, 15)}
#: A guess at the order of each one's largest second derivative, kinks and the finest waves aside.
_CURVATURES = (2, 1e8, 1e5, 1e7, 10, 1e7, 200, 1e6, 1e6, 1e8, 1e8, 1e12,
               1e4, 1e3, 1e5, 1e7, 1e5, 1e7, 1e7, 1e5, 1e4, 1e4, 1e6, 1e5)  # fmt: skip

_TITLES = """Sphere; Separable ellipsoid; Separable Rastrigin; Büche-Rastrigin; Linear slope;
    Attractive sector; Step ellipsoid; Rosenbrock; Rotated Rosenbrock; Ellipsoid; Discus;
    Bent cigar; Sharp ridge; Different powers; Rastrigin; Weierstrass; Schaffer F7;
    Ill-conditioned Schaffer F7; Griewank-Rosenbrock; Schwefel; Gallagher's 101 peaks;
    Gallagher's 21 peaks; Katsuura; Lunacek bi-Rastrigin""".split(";")  # noqa: SIM905


@dataclass(frozen=True, kw_only=True)
class Bbob(Function):
    """Run k meets COCO's instance k + 1 + 1000·seed, unless the parameter `instance` fixes one."""

    number: int

    @property
    def group(self) -> str:
        return next(title for last, title in GROUPS.items() if self.number <= last)

    def check(self, landscape: Landscape) -> None:
        if landscape.params["instance"] not in range(_INSTANCES + 1):
            raise ValueError(f"instance is from 1 to {_INSTANCES:,}, or 0 for each run's own")

    def evaluator(self, landscape: Landscape, seed: int) -> Evaluator:
        @lru_cache(maxsize=3)  # The runs of a batch change as some end, and are regrouped.
        def composed(runs: bytes) -> Map:
            return compose(self._draws(landscape, seed, np.frombuffer(runs, np.uint64)))

        def evaluate(call: Call) -> tuple[Array, Array | None]:
            moved = landscape.shift != 0 or landscape.rotate
            x = kernels.add_scaled(call.x, -1.0, call.shift) if moved else call.x
            values, back = composed(call.runs.tobytes())(x, call.gradient)
            return values, back(operand(1.0)) if call.gradient else None

        return evaluate

    def values(self, landscape: Landscape, x: Array) -> Array:
        function = compose(self._draws(landscape, 0, np.zeros(LANES, np.uint64)))
        return function(operand(np.broadcast_to(x, (LANES, *x.shape))), False)[0][0, :, 0]

    def minimizers(self, landscape: Landscape, seed: int, runs: NDArray[np.uint64]) -> Array:
        if self.minimizer is None:
            return super().minimizers(landscape, seed, runs)
        return self._draws(landscape, seed, runs).optimum

    def _draws(self, landscape: Landscape, seed: int, runs: NDArray[np.uint64]) -> Draws:
        return Draws(self.number, landscape.m, instances_of(landscape, seed, runs))


def instances_of(landscape: Landscape, seed: int, runs: NDArray[Any]) -> NDArray[np.int64]:
    own = 1 + (runs.astype(np.int64) + 1000 * seed % _INSTANCES) % _INSTANCES
    fixed = landscape.params["instance"]
    return np.where(fixed, fixed, own).astype(np.int64)


SUITE = [
    Bbob(
        name=f"bbob_f{number}",
        number=number,
        revision=2,
        summary=f"COCO: {title.strip()}",
        bounds=(-5.0, 5.0),
        minimum=0.0,
        # Each instance has its own, for which 0 stands in. The slope is level beyond its corner.
        minimizer=None if number == _SLOPE else 0.0,
        success=Criterion(distance=0.5) if number in _ONE_BASIN else Criterion(gap=1e-8),
        params={"instance": 0.0},
        dimensions=(2, 40),
        curvature=_CURVATURES[number - 1],
        overhead=1e-7,
    )
    for number, title in enumerate(_TITLES, start=1)
]
