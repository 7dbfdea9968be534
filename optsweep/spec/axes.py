"""An axis is a value, a list or a range. Each becomes a list, but for a range that is left open."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    model_validator,
)

from optsweep.core import limits
from optsweep.core.values import Natural, Positive, Real, real, shown, whole
from optsweep.formula.parse import tidy
from optsweep.spec.section import Section

FORMS = "a range is {linear: [a, b], num: n}, {linear: [a, b], step: s} or {log: [a, b], num: n}"
_FORM_KEYS = {"linear"}, {"linear", "num"}, {"linear", "step"}, {"log"}, {"log", "num"}

_AS_IT_IS = PlainSerializer(lambda axis: axis, Any)


class Range(Section):
    """Evenly spaced values that hit both ends exactly. Without their number, it is open."""

    linear: tuple[Real, Real] | None = None
    log: tuple[Positive, Positive] | None = None
    num: Natural | None = None
    step: Real | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.given() not in _FORM_KEYS:
            raise ValueError(FORMS)
        return self

    @property
    def open(self) -> bool:
        return len(self.given()) == 1

    def at(self, share: float, is_whole: bool = False, digits: int = 4) -> float:
        """Return the value this far along, with the digits that tell it from its neighbours."""
        low, high = self.linear or self.log or (0, 0)
        a, b = sorted((low, high))
        if is_whole and (a > 0.5 or self.linear):  # The ends get as wide a stretch as the rest.
            a -= 0.499
            b += 0.499
        value = a + share * (b - a) if self.linear else a * (b / a) ** share
        if is_whole:
            return round(value)
        if a == b:
            return a
        scale = b - a if self.linear else value * min(math.log(b / a), 1)
        decimals = digits - 1 - math.floor(math.log10(scale))
        return min(max(round(value, decimals), a), b)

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


class Each(Section):
    """An axis in a place where a plain list would be a vector."""

    each: list[Any]


def _listed(axis: Any, info: ValidationInfo) -> list[Any] | Range:
    if isinstance(axis, Each) or (isinstance(axis, dict) and "each" in axis):
        axis = Each.model_validate(axis).each
    elif isinstance(axis, dict | Range):
        span = Range.model_validate(axis)
        if span.open:
            return span
        axis = span.values()
        if info.context is not None:
            info.context["values"] += len(axis)
            if info.context["values"] > 2 * limits.CELLS:
                raise OverflowError(f"the ranges have over {2 * limits.CELLS:,} values together")
    if axis == []:
        raise ValueError("an axis needs at least one value")
    return axis if isinstance(axis, list) else [axis]


def _axis_of(
    item: Any, read: Callable[[list[Any]], list[Any]], alone: Callable[[Any], bool] | None = None
) -> PlainValidator:
    """Read an axis of items. What is typed so that it stands `alone` stays one item."""
    adapter = cache(lambda many: TypeAdapter(list[item] if many else item))

    def validate(axis: Any, info: ValidationInfo) -> Any:
        if alone and alone(axis):
            return adapter(False).validate_python(axis)
        values = _listed(axis, info)
        return values if isinstance(values, Range) else adapter(True).validate_python(read(values))

    return PlainValidator(validate, json_schema_input_type=item | list[item] | Range | Each)


def one_or_each(item: Any, lists_are_axes: bool = False) -> Any:
    """The type of a function's setting, whose axis is kept as `Each`."""
    kinds = (dict, Range, Each, list) if lists_are_axes else (dict, Range, Each)
    read = _axis_of(item, list, alone=lambda value: not isinstance(value, kinds))

    def validate(axis: Any, info: ValidationInfo) -> Any:
        found = read.func(axis, info)  # type: ignore[call-arg]
        return Each(each=found) if isinstance(axis, kinds) and isinstance(found, list) else found

    return Annotated[Any, PlainValidator(validate, read.json_schema_input_type)]


def _size(value: Any) -> int | str:
    """Read a whole number, or keep a formula over m until that is known."""
    if isinstance(value, str) and re.search(r"[*/^×·(]|(?<![^\W\d])m\b", value):
        return tidy(value)
    return whole(value)


def _in_range(size: int | str) -> int | str:
    if isinstance(size, int) and not 1 <= size < 2**32:
        raise ValueError(f"expected 1 to {2**32 - 1:,}, or a formula over m, not {shown(size)}")
    return size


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


def _settings(values: list[Any]) -> list[Any]:
    return [_setting(value) for value in ([values] if _is_matrix(values) else values)]


def _sizes(values: list[Any]) -> list[int | str]:
    return list(map(_size, values))


Setting = bool | int | float | str | list[list[float]]
Size = Annotated[int | str, BeforeValidator(_size), AfterValidator(_in_range)]
WholeAxis = Annotated[
    list[int] | Range, _axis_of(Natural, lambda values: [*map(whole, values)]), _AS_IT_IS
]
SizeAxis = Annotated[list[int | str] | Range, _axis_of(Size, _sizes), _AS_IT_IS]
SizeOrAxis = Annotated[
    int | str | list[int | str] | Range,
    _axis_of(Size, _sizes, alone=lambda value: not isinstance(value, list | dict | Range)),
    _AS_IT_IS,
]
ParameterAxis = Annotated[list[Setting] | Range, _axis_of(Setting, _settings), _AS_IT_IS]
