"""An axis is a value, a list or a range. Every form becomes a list without repeats."""

import re
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from optsweep.core import limits
from optsweep.core.values import Natural, Positive, Real, real, shown, whole
from optsweep.spec.section import Section


class Range(Section):
    """Evenly spaced values that hit both ends exactly."""

    linear: tuple[Real, Real] | None = None
    log: tuple[Positive, Positive] | None = None
    num: Natural | None = None
    step: Real | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.given() not in ({"linear", "num"}, {"linear", "step"}, {"log", "num"}):
            raise ValueError(
                "a range is {linear: [a, b], num: n}, {linear: [a, b], step: s} "
                "or {log: [a, b], num: n}"
            )
        return self

    def values(self) -> list[float]:
        # Decimal arithmetic gives the numbers that a person lists: 0.9, not 0.9000000000000001.
        a, b = (Decimal(repr(end)) for end in self.linear or self.log or ())
        gaps = self.num - 1 if self.num else self._steps_between(a, b)
        if gaps >= limits.CELLS:
            raise ValueError(f"the range has {gaps + 1:,} values; the limit is {limits.CELLS:,}")
        if gaps == 0 and a != b:
            raise ValueError("one value cannot hit both ends; give num of 2 or more")
        if self.linear:
            inner = [a + (b - a) * k / gaps for k in range(gaps)]
        else:
            ratio = (b / a) ** (Decimal(1) / max(gaps, 1))
            inner = [a * ratio**k for k in range(gaps)]
        return [float(value) for value in (*inner, b)]

    def _steps_between(self, a: Decimal, b: Decimal) -> int:
        if not self.step:
            raise ValueError("step cannot be 0")
        gaps = abs((b - a) / Decimal(repr(self.step)))
        if abs(gaps - round(gaps)) > 1e-9:
            raise ValueError(f"steps of {self.step} from {a} do not land on {b}; use num instead")
        return round(gaps)


def _listed(axis: Any, info: ValidationInfo) -> list[Any]:
    if isinstance(axis, dict):
        values = Range.model_validate(axis).values()
        if info.context is not None:
            info.context["values"] += len(values)
            if info.context["values"] > 2 * limits.CELLS:
                raise OverflowError(f"the ranges have over {2 * limits.CELLS:,} values together")
        return values
    values = axis if isinstance(axis, list) else [axis]
    if not values:
        raise ValueError("an axis needs at least one value")
    return values


def _whole_axis(axis: Any, info: ValidationInfo) -> list[int]:
    return list(dict.fromkeys(whole(value) for value in _listed(axis, info)))


def _size(value: Any) -> int | str:
    """Read a whole number, or keep a formula over m until that is known."""
    if isinstance(value, str) and re.search(r"[*/^×·(]|(?<![^\W\d])m\b", value):
        return re.sub(r"\s*([^\w\s])\s*", r"\1", " ".join(value.split()))
    return whole(value)


def _in_range(size: int | str) -> int | str:
    if isinstance(size, int) and not 1 <= size < 2**32:
        raise ValueError(f"expected 1 to {2**32 - 1:,}, or a formula over m, not {shown(size)}")
    return size


def _size_axis(axis: Any, info: ValidationInfo) -> list[int | str]:
    return list(dict.fromkeys(map(_size, _listed(axis, info))))


def _setting(value: Any) -> Any:
    if isinstance(value, bool | int | str):
        return value
    if _is_matrix(value):
        return [[real(entry) for entry in row] for row in value]
    if isinstance(value, float):
        return real(value)
    raise ValueError(f"expected a number, a name, true or false, not {shown(value)}")


def _is_matrix(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(row, list) and not any(isinstance(entry, list) for entry in row) for row in value
    )


def _parameter_axis(axis: Any, info: ValidationInfo) -> list[Any]:
    values = _listed(axis, info)
    return [_setting(value) for value in ([values] if _is_matrix(values) else values)]


Setting = bool | int | float | str | list[list[float]]
WholeAxis = Annotated[
    list[Natural],
    Field(min_length=1),
    BeforeValidator(_whole_axis, json_schema_input_type=Natural | list[Natural] | Range),
]
Size = Annotated[int | str, BeforeValidator(_size), AfterValidator(_in_range)]
SizeAxis = Annotated[
    list[Size],
    BeforeValidator(_size_axis, json_schema_input_type=int | str | list[int | str] | Range),
]
ParameterAxis = Annotated[
    list[Setting],
    BeforeValidator(_parameter_axis, json_schema_input_type=Setting | list[Setting] | Range),
]
