"""The kinds of parameter that a method declares.

A declaration is all that is needed: the spec's checks, the catalogue and the docs follow from it.
On a running method, the attribute holds the value.
"""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from optsweep.core.arrays import Array
from optsweep.core.cell import Value
from optsweep.core.errors import unknown
from optsweep.core.values import real, shown, whole
from optsweep.formula.parse import calculate, tidy

T = TypeVar("T")


Ends = tuple[float, float]


class Span(NamedTuple):
    """What tuning tries: some `options`, or a range that is `log`, `linear` or a `factor`."""

    options: tuple[Value, ...] = ()
    scale: str = ""
    ends: Ends = (0, 1)

    def __str__(self) -> str:
        if self.options:
            return "any"
        text = "{:g} to {:g}".format(*self.ends)
        return f"{text} × default" if self.scale == "factor" else text


def _span(**ranges: Ends | None) -> Span | None:
    given = [Span((), scale, ends) for scale, ends in ranges.items() if ends is not None]
    for _, scale, (low, high) in given:
        if len(given) > 1 or not low < high or (scale != "linear" and low <= 0):
            raise ValueError("give one of log, linear and factor, as (low, high)")
    return given[0] if given else None


class Parameter(Generic[T]):
    """A setting of a method, with its meaning and default."""

    kind: str
    span: Span | None = None

    def __init__(self, meaning: str, default: Value) -> None:
        self.meaning = meaning
        self.default = default

    def read(self, value: Any) -> Value:
        """Return a typed value in its one canonical form, or raise a `ValueError`."""
        raise NotImplementedError

    def typed(self, value: Any) -> Value:
        """The same, but a formula is kept until the cell is known."""
        return tidy(value) if self.is_formula(value) else self.read(value)

    def is_formula(self, value: Any) -> bool:
        if not (isinstance(value, str) and isinstance(self, Number | Count)):
            return False
        try:
            float(value)
        except ValueError:
            return bool(re.search(r"[A-Za-z*/^×·]", value))
        return False

    def resolve(self, known: Mapping[str, float]) -> Value:
        """Return the default, given the cell's `width`, `m`, `N`, `steps` and other parameters."""
        return self.read(self.default)

    if TYPE_CHECKING:

        def __get__(self, method: object, owner: type) -> T: ...


class Number(Parameter[Array]):
    """A real number. It reaches the method with shape (runs, 1, 1), so cells can share a batch.

    The default may be a formula over the function's `width`, `curvature`, `x_unit` and `f_unit`,
    `m`, `N`, `steps`, the parameters declared before it, and the options of a `Choice`, which are 1
    if chosen and else 0.
    Tuning tries a `log` or a `linear` range, or a range of `factor`s on the default.
    """

    kind = "number"

    def __init__(
        self,
        meaning: str,
        default: float | str,
        *,
        above: float = -math.inf,
        least: float = -math.inf,
        most: float = math.inf,
        log: Ends | None = None,
        linear: Ends | None = None,
        factor: Ends | None = None,
    ) -> None:
        super().__init__(meaning, default)
        self.span = _span(log=log, linear=linear, factor=factor)
        self.above, self.least, self.most = above, least, most

    def read(self, value: Any) -> float:
        number = real(value)
        if number <= self.above:
            raise ValueError(f"must be above {self.above:g}, not {number:g}")
        if number < self.least:
            raise ValueError(f"must be at least {self.least:g}, not {number:g}")
        if number > self.most:
            raise ValueError(f"must be at most {self.most:g}, not {number:g}")
        return number

    def resolve(self, known: Mapping[str, float]) -> float:
        if isinstance(self.default, str):
            return self._rounded(calculate(self.default, known))
        return self._rounded(self.default, digits=17)  # type: ignore[arg-type]

    @lru_cache(maxsize=4096)  # noqa: B019 (Parameters last as long as their classes.)
    def _rounded(self, number: float, digits: int = 15) -> float:
        return self.read(f"{number:.{digits}g}")


class Count(Parameter[int]):
    """A whole number that may decide the shapes of arrays. Its default cannot use `steps`."""

    kind = "count"

    def __init__(
        self,
        meaning: str,
        default: int | str,
        *,
        least: int = 1,
        most: int = 10**6,
        log: Ends | None = None,
        linear: Ends | None = None,
        factor: Ends | None = None,
    ) -> None:
        super().__init__(meaning, default)
        self.span = _span(log=log, linear=linear, factor=factor)
        self.least, self.most = least, most

    def read(self, value: Any) -> int:
        if not self.least <= whole(value) <= self.most:
            raise ValueError(f"must be from {self.least} to {self.most:,}, not {shown(value)}")
        return whole(value)

    def resolve(self, known: Mapping[str, float]) -> int:
        return self.read(calculate(str(self.default), known))


class Choice(Parameter[str]):
    """One of some names. The first is the default unless another is given."""

    kind = "choice"

    def __init__(
        self, meaning: str, *options: str, default: str | None = None, tuned: bool = True
    ) -> None:
        super().__init__(meaning, default or options[0])
        self.options = options
        self.span = Span(options) if tuned else None

    def read(self, value: Any) -> str:
        name = str(value).strip().lower().replace("-", "_")
        if name not in self.options:
            raise ValueError(unknown("option", value, self.options))
        return name


class Flag(Parameter[bool]):
    """True or false."""

    kind = "flag"

    def __init__(self, meaning: str, default: bool, *, tuned: bool = True) -> None:
        super().__init__(meaning, default)
        self.span = Span((False, True)) if tuned else None

    def read(self, value: Any) -> bool:
        word = str(value).lower()
        if word not in ("true", "false", "yes", "no", "on", "off"):
            raise ValueError(f"expected true or false, not {shown(value)}")
        return word in ("true", "yes", "on")
