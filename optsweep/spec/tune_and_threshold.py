"""The sections of a spec that ask for a search: `tune` and `threshold`."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from optsweep.core import limits
from optsweep.core.errors import SpecError
from optsweep.core.values import Real, Text, real, whole
from optsweep.spec.axes import ParameterAxis
from optsweep.spec.section import Section, listed, one_of

LEAST_TUNING = 32
#: Of each one-sided test of a rate against a level. It is below 2.5%, as a search makes many.
DOUBT = 0.0125

Aim = Literal["success_rate", "ert", "final_gap"]
Names = Annotated[list[Text], BeforeValidator(listed)]


def _by_name(value: Any) -> Any:
    """A list of names stands for the ranges that those declare."""
    return dict.fromkeys(map(str, listed(value))) if isinstance(value, str | list) else value


def _switch(value: Any) -> Any:
    if isinstance(value, bool):
        return {} if value else {"runs": 0}
    return value


class Tune(Section):
    """Search for each method's best setting. The spec's `runs` are fresh runs of the winners."""

    runs: Annotated[int, Field(ge=0, le=limits.RUNS), BeforeValidator(whole)] | None = None
    """What the search may spend for each method, function and m: 2000, or 200 in a threshold."""
    over: (
        Annotated[dict[str, ParameterAxis | None], Field(min_length=1), BeforeValidator(_by_name)]
        | None
    ) = None
    """Parameters and `N`, with ranges or lists. By default, all that declare a range."""
    for_: Annotated[Aim, one_of("aim", Aim)] | None = Field(None, alias="for")
    """The success rate, by default."""
    across: Names | None = None
    """Axes, such as `function` and `m`, along which all cells get one setting."""

    @model_validator(mode="after")
    def _enough(self) -> Self:
        if self.runs and self.runs < LEAST_TUNING:
            raise SpecError.at(("runs",), f"tuning takes at least {LEAST_TUNING} runs")
        return self

    @property
    def most_runs(self) -> int:
        return 2000 if self.runs is None else self.runs

    @property
    def aim(self) -> Aim:
        return self.for_ or "success_rate"


class Threshold(Section):
    """Find where the success rate crosses `rate`, with at most the spec's `runs` in a cell."""

    axis: Text
    """`N`, `budget`, `steps`, `m`, `noise`, or a parameter of the method or the function."""
    start: Real = Field(alias="from")
    to: Real
    rate: Annotated[float, Field(gt=0, lt=1), BeforeValidator(real)] = 0.9
    precision: Annotated[float, Field(ge=0.001, lt=1), BeforeValidator(real)] = 0.1
    """The half-width of the interval that is enough, as a share of its centre."""

    @property
    def least_runs(self) -> int:
        """With fewer, not even all or no successes would tell a rate from the level."""
        return math.ceil(math.log(DOUBT) / math.log(max(self.rate, 1 - self.rate)))

    @model_validator(mode="after")
    def _two_ends(self) -> Self:
        if not self.start < self.to:
            raise ValueError("from must be below to, whether the rate rises or falls")
        return self


Tuning = Annotated[Tune, BeforeValidator(_switch)]
