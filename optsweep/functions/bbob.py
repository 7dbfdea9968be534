"""The 24 noiseless BBOB functions, evaluated by COCO's own package: the optional extra `bbob`.

Each value is COCO's less its instance's optimum, so that every instance has the minimum 0.
"""

import importlib.metadata
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import Array, full
from optsweep.core.cell import Landscape
from optsweep.core.criterion import Criterion
from optsweep.protocol.function import Call, Evaluator, Function

#: COCO seeds an instance with 10,000 times its number, which must fit in 31 bits.
_INSTANCES = 200_000
_SLOPE = 5
#: Those with one basin about their minimizer. The others are judged by COCO's final target.
_ONE_BASIN = {1, 2, 6, *range(8, 15)}

_TITLES = """Sphere; Separable ellipsoid; Separable Rastrigin; Büche-Rastrigin; Linear slope;
    Attractive sector; Step ellipsoid; Rosenbrock; Rotated Rosenbrock; Ellipsoid; Discus;
    Bent cigar; Sharp ridge; Different powers; Rastrigin; Weierstrass; Schaffer F7;
    Ill-conditioned Schaffer F7; Griewank-Rosenbrock; Schwefel; Gallagher's 101 peaks;
    Gallagher's 21 peaks; Katsuura; Lunacek bi-Rastrigin""".split(";")  # noqa: SIM905


@dataclass(frozen=True, kw_only=True)
class Bbob(Function):
    """Run k meets COCO's instance k + 1 + 1000·seed, unless the parameter `instance` fixes one."""

    number: int

    @cached_property
    def version(self) -> str:
        return f"{self.revision} coco-experiment {_coco_version()}"

    def check(self, landscape: Landscape) -> None:
        if _coco_version() is None:
            raise ValueError(f"{self.name} needs COCO: pip install 'optsweep[bbob]'")
        if landscape.params["instance"] not in range(_INSTANCES + 1):
            raise ValueError(f"instance is from 1 to {_INSTANCES:,}, or 0 for each run's own")

    def evaluator(self, landscape: Landscape, seed: int) -> Evaluator:
        problem_of = cache(partial(self._problem, landscape, seed))

        def evaluate(call: Call) -> tuple[Array, None]:
            x = call.x - call.shift
            wanted = call.wanted[:, :, 0] & np.isfinite(x).all(axis=2)
            problems = map(problem_of, call.runs[np.nonzero(wanted)[0]].tolist())
            values = full((len(x), x.shape[1], 1), np.nan)
            values[wanted, 0] = [
                problem(point) - problem.best_value()
                for problem, point in zip(problems, np.ascontiguousarray(x[wanted]), strict=True)
            ]
            return values, None

        return evaluate

    def minimizers(self, landscape: Landscape, seed: int, runs: NDArray[np.uint64]) -> Array:
        if self.minimizer is None:
            return super().minimizers(landscape, seed, runs)
        minimizer_of = cache(lambda run: self._problem(landscape, seed, run).best_parameter())
        return np.array([[minimizer_of(run)] for run in runs.tolist()])

    def _problem(self, landscape: Landscape, seed: int, run: int) -> Any:
        from cocoex import BareProblem

        return BareProblem("bbob", self.number, landscape.m, instance_of(landscape, seed, run))


def instance_of(landscape: Landscape, seed: int, run: int) -> int:
    return int(landscape.params["instance"] or 1 + (run + 1000 * seed) % _INSTANCES)  # type: ignore[arg-type]


@cache
def _coco_version() -> str | None:
    try:
        return importlib.metadata.version("coco-experiment")
    except importlib.metadata.PackageNotFoundError:
        return None


SUITE = [
    Bbob(
        name=f"bbob_f{number}",
        number=number,
        summary=f"COCO: {title.strip()}",
        bounds=(-5.0, 5.0),
        minimum=0.0,
        # Each instance has its own, for which 0 stands in. The slope is level beyond its corner.
        minimizer=None if number == _SLOPE else 0.0,
        success=Criterion(distance=0.5) if number in _ONE_BASIN else Criterion(gap=1e-8),
        params={"instance": 0.0},
        dimensions=(2, 40),
        has_gradient=False,
        overhead=3e-6,
    )
    for number, title in enumerate(_TITLES, start=1)
]
