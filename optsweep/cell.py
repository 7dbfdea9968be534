"""A cell: all that decides the numbers of a run, apart from the run's index."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

#: Raise this when a change to the engine or the kernels changes the numbers of any run.
ENGINE_VERSION = 1

Value = bool | int | float | str | list[list[float]]
Vector = float | list[float]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Landscape(Frozen):
    """A function at one dimension, and how each run's instance of it is placed.

    `minimizer` is the function's own, before any shift. One number stands for every coordinate.
    """

    name: str
    version: str
    m: int
    bounds: tuple[float, float]
    minimum: float | None = None
    minimizer: Vector | None = None
    expression: str | None = None
    params: dict[str, Vector] = {}
    shift: Literal["random"] | Vector = 0.0
    rotate: bool = False
    finite_differences: bool = False


class Origin(Frozen):
    """Where runs start: at `point` if there is one, else in the box, with or without `spread`."""

    low: float
    high: float
    spread: float | None = None
    point: Vector | None = None


class Cell(Frozen):
    """One method with all its parameters, on one landscape, with the settings of its runs.

    `N` is None for a method that ignores it. `checkpoints` and `coordinates` are the sizes of a
    stored trajectory.
    """

    method: str
    version: str
    params: dict[str, Value]
    landscape: Landscape
    N: int | None
    steps: int
    budget: int | None = None
    stop_move: float | None = None
    stop_gap: float | None = None
    seed: int = 0
    start: Origin
    checkpoints: int
    coordinates: int

    @cached_property
    def id(self) -> str:
        """Equal for two cells exactly when their runs are."""
        content = f"{ENGINE_VERSION} {self.model_dump_json()}"
        return hashlib.blake2b(content.encode(), digest_size=12).hexdigest()

    @cached_property
    def shape(self) -> str:
        """Equal for cells that can share a batch: they differ in real-valued parameters alone."""
        fixed = {name: value for name, value in self.params.items() if type(value) is not float}
        content = f"{fixed} {self.model_dump_json(exclude={'params'})}"
        return hashlib.blake2b(content.encode(), digest_size=12).hexdigest()


class Job(NamedTuple):
    """The runs `first` to `first + runs - 1` of a cell."""

    cell: Cell
    first: int
    runs: int


def positions_by_shape(jobs: Sequence[Job]) -> list[list[int]]:
    """Group the positions of the jobs that can share a batch."""
    groups = defaultdict(list)
    for position, job in enumerate(jobs):
        groups[job.cell.shape].append(position)
    return list(groups.values())
