"""The one model of a sweep spec, for REST, files and the client.

It checks a spec's form. What depends on the catalogue is checked by `optsweep.spec.plan`.
"""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from optsweep.core import limits
from optsweep.core.cell import Bounds, Vector
from optsweep.core.criterion import Judge, Norm
from optsweep.core.errors import unknown
from optsweep.core.values import (
    Natural,
    NonNegative,
    Positive,
    Real,
    Text,
    read_bounds,
    real,
    whole,
)
from optsweep.spec.axes import ParameterAxis, Size, SizeAxis, WholeAxis
from optsweep.spec.section import Section

Grid = Annotated[dict[str, ParameterAxis], BeforeValidator(lambda v: {} if v is None else v)]


def _vector(value: Any) -> Vector:
    if value == []:
        raise ValueError("expected a number, or one for each coordinate")
    return [real(entry) for entry in value] if isinstance(value, list) else real(value)


def _shift(value: Any) -> str | Vector:
    if not (isinstance(value, str) and value.isalpha()):
        return _vector(value)
    if value.lower() not in ("random", "none"):
        raise ValueError(unknown("shift", value, ["random", "none"]) + ", or give a number")
    return value.lower()


def _one_of(kind: str, options: Any) -> BeforeValidator:
    def read(value: Any) -> str:
        if (name := str(value).lower()) not in get_args(options):
            raise ValueError(unknown(kind, value, get_args(options)))
        return name

    return BeforeValidator(read)


Coordinates = Annotated[Vector, BeforeValidator(_vector)]


class MethodChoice(Section):
    """A method, with settings that win over the sweep's."""

    name: Text
    label: Text | None = None
    N: SizeAxis | None = None
    grid: Grid = {}


class FunctionChoice(Section):
    """A function from the catalogue, by `name`, or a formula over `x`, by `expression`."""

    name: Text | None = None
    expression: str | None = None
    label: Text | None = None
    shift: Annotated[Literal["random", "none"] | Vector, BeforeValidator(_shift)] | None = None
    rotate: bool = False
    params: dict[str, Coordinates] = {}
    bounds: Annotated[Bounds, BeforeValidator(read_bounds)] | None = None
    """One range for every coordinate, or one for each."""
    confined: bool | None = None
    """Never call it outside its bounds. By default true, but for the catalogue's functions."""
    noise: NonNegative = 0.0
    """The standard deviation of Gaussian noise on the values and gradients that methods see."""
    minimum: Real | None = None
    minimizer: Coordinates | None = None
    finite_differences: bool = False
    """Take gradients from 2m + 1 function values each, and count those."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.name is None) == (self.expression is None):
            raise ValueError("give either name or expression; an expression is named by its label")
        if self.name is not None and (fixed := self.given() & {"bounds", "minimum", "minimizer"}):
            raise ValueError(f"{min(fixed)} belongs to an expression; a named function has its own")
        if self.expression is not None and self.bounds is None:
            raise ValueError("an expression needs bounds: [low, high]")
        return self


class Start(Section):
    """Where runs start. The box is the function's unless `low` and `high` are given."""

    low: Coordinates | None = None
    high: Coordinates | None = None
    spread: Coordinates | None = None
    point: Coordinates | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.point is not None and self.given() != {"point"}:
            raise ValueError("point cannot be combined with low, high or spread")
        if min(self.spread if isinstance(self.spread, list) else [self.spread or 0]) < 0:
            raise ValueError("spread cannot be negative")
        if isinstance(self.low, float) and isinstance(self.high, float):
            read_bounds([self.low, self.high])
        elif (self.low is None) != (self.high is None):
            raise ValueError("give both low and high")
        return self


class Stop(Section):
    """What ends a run before its last step."""

    move: Positive | None = None
    gap: NonNegative | None = None


class Success(Section):
    """What counts as finding the minimum, judged where a run ends.

    Without a limit, it changes only how the function's own is applied.
    """

    distance: Positive | None = None
    gap: NonNegative | None = None
    value: Real | None = None
    judge: Annotated[Judge, _one_of("judge", Judge)] | None = None
    """The point that the method returns, by default, or any of its last particles."""
    norm: Annotated[Norm, _one_of("norm", Norm)] | None = None
    """Of a distance: Euclidean by default, the largest offset, or that as a share of its range."""

    @model_validator(mode="after")
    def _one_criterion(self) -> Self:
        if not self.given() or len(self.given() - {"judge", "norm"}) > 1:
            raise ValueError("give exactly one of distance, gap and value")
        return self


def _coordinate_count(value: Any) -> int | str:
    if isinstance(value, str) and value.lower() == "all":
        return "all"
    if whole(value) < 0:
        raise ValueError("expected a count from 0, or all")
    return whole(value)


class Record(Section):
    """The size of a stored trajectory."""

    points: Annotated[int, Field(ge=2, le=limits.CHECKPOINTS), BeforeValidator(whole)] = 32
    coordinates: Annotated[int | Literal["all"], BeforeValidator(_coordinate_count)] = 2


class AdaptiveRuns(Section):
    """Repeat each cell until its 95% interval is at most `ci_width` wide, or `max` times."""

    max: Natural
    ci_width: Annotated[float, Field(gt=0, lt=1), BeforeValidator(real)]


def as_entries(value: Any) -> list[Any]:
    entries = value if isinstance(value, list) else [value]
    return [{"name": entry} if isinstance(entry, str) else entry for entry in entries]


def _seed(value: Any) -> int:
    if isinstance(value, list | dict):
        raise ValueError("a sweep has one seed; for more repeats, raise runs")
    return whole(value)


def _repeats(value: Any) -> int | AdaptiveRuns:
    if isinstance(value, dict | AdaptiveRuns):
        return AdaptiveRuns.model_validate(value)
    if not 1 <= whole(value) <= limits.RUNS:
        raise ValueError(f"expected 1 to {limits.RUNS:,} runs, which is the limit")
    return whole(value)


Methods = Annotated[
    list[MethodChoice],
    Field(min_length=1),
    BeforeValidator(
        as_entries, json_schema_input_type=str | MethodChoice | list[str | MethodChoice]
    ),
]
Functions = Annotated[
    list[FunctionChoice],
    Field(min_length=1),
    BeforeValidator(
        as_entries, json_schema_input_type=str | FunctionChoice | list[str | FunctionChoice]
    ),
]


class Spec(Section):
    """A sweep: every combination of its axes is a cell, and each cell is run `runs` times."""

    name: Text | None = None
    method: Methods
    function: Functions
    m: WholeAxis | None = None
    """The dimension. Required unless the function has only one."""
    N: SizeAxis = [20]
    """Particles, samples or inner steps. This, `steps` and `budget` may be formulas over m."""
    grid: Grid = {}
    """Method parameters. Each applies to the methods that have it."""
    runs: Annotated[Natural | AdaptiveRuns, BeforeValidator(_repeats)] = 100
    steps: SizeAxis | None = None
    """Iterations: 1000, or as many as `budget` allows."""
    budget: Size | None = None
    """Evaluations for each run. A gradient counts as one."""
    stop: Stop | None = None
    seed: Annotated[int, Field(ge=0, lt=2**64), BeforeValidator(_seed)] = 0
    start: Start | None = None
    success: Success | None = None
    """By default each function has its own criterion."""
    record: Record = Record()

    @property
    def most_runs(self) -> int:
        """The number of runs that a cell gets at most."""
        return self.runs if isinstance(self.runs, int) else self.runs.max
