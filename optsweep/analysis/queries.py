"""What can be asked of a sweep's results. One model serves REST, the client and the commands."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from optsweep.analysis.choices import ChartFormat, ExportFormat, Metric, Outcome, Quantity, Table
from optsweep.core import limits
from optsweep.core.criterion import Judge, Norm
from optsweep.core.values import NonNegative, Positive, Real, real
from optsweep.spec.model import Success


def _weight(value: Any) -> float | str:
    if value != "m" and not 1e-6 <= real(value) <= 1e6:
        raise ValueError("expected m, or a number from 1e-6 to 1e6")
    return value if value == "m" else real(value)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


Names = Annotated[list[str], BeforeValidator(_listed)]


class Judging(BaseModel):
    """How runs are judged and priced. With no criterion given, the sweep's own applies."""

    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)

    distance: Positive | None = None
    """Count a run that ends within this distance of the minimizer as a success."""
    gap: NonNegative | None = None
    """Count a run that ends within this gap above the minimum as a success."""
    value: Real | None = None
    """Count a run that ends at or below this value as a success."""
    judge: Judge | None = None
    """Judge the point that the method returns, or any of its last particles."""
    norm: Norm | None = None
    """Of a distance: Euclidean, the largest offset, or that as a share of its range."""
    gradient_weight: Annotated[float | Literal["m"], BeforeValidator(_weight)] = 1.0
    """The price of a gradient, in function evaluations. `m` is the black-box price."""

    def success(self) -> Success | None:
        given = self.model_dump(include=set(Success.model_fields), exclude_none=True)
        return Success.check(given) if given else None


class Query(Judging):
    """Which cells to look at. Any other key names an axis: `m=2` is short for `where=m=2`."""

    where: Names = []
    """Filters, each `axis=value`. Repeat an axis to keep several of its values."""
    best_over: Names = []
    """Keep the best cell along these axes: chosen on even runs, and reported on odd ones."""

    @model_validator(mode="before")
    @classmethod
    def _other_keys_are_filters(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {key: value for key, value in data.items() if key in cls.model_fields}
        filters = [
            f"{key}={value}" for key in data if key not in known for value in _listed(data[key])
        ]
        return known | {"where": _listed(known.get("where", [])) + filters}


class Paging(BaseModel):
    model_config = ConfigDict(defer_build=True)

    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, lt=2**32)


class CellsQuery(Query, Paging):
    limit: int = Field(1000, ge=1, le=1000)


class RunsQuery(Judging, Paging):
    outcome: Outcome | None = None
    """Keep only these runs. Failures include the runs that diverged."""


class ReplayQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)

    coordinates: int | None = Field(None, ge=2, le=limits.DIMENSION)
    """Keep only the first few coordinates of each point, which lets a larger run fit the limit."""


class GridQuery(Query):
    x: str | None = None
    """The axis of the columns. By default, one of those that vary."""
    y: str | None = None
    """The axis of the rows. By default, another."""
    metric: Metric = "success_rate"

    @model_validator(mode="after")
    def _two_axes(self) -> Self:
        if self.x is not None and self.x == self.y:
            raise ValueError("x and y must be different axes")
        return self


class SeriesQuery(Query):
    by: str | None = None
    """The axis whose values are set side by side. By default the method, if there are several."""


class ConvergenceQuery(SeriesQuery):
    quantity: Quantity = "best_gap"
    """The gap of the best value so far or of the current one, the distance to the minimizer, or
    the effective sample size."""


class RunChartQuery(Judging):
    format: ChartFormat = "json"
    """Vega-Lite, or a picture."""


class ChartQuery(GridQuery, ConvergenceQuery):
    format: ChartFormat = "json"
    """Vega-Lite, or a picture."""
    columns: int = Field(3, ge=1, le=16)
    """Panels in a row."""


class ExportQuery(GridQuery):
    format: ExportFormat = "csv"
    table: Table = "cells"
    """What a CSV or Parquet file holds."""

    @model_validator(mode="after")
    def _table_applies(self) -> Self:
        if self.table != "cells" and self.format not in ("csv", "parquet"):
            raise ValueError("table applies only to csv and parquet")
        return self
