"""One thing that is tuned of a method, and its values, as a planned cell records them."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

from optsweep.core.cell import Value
from optsweep.spec.axes import Range

#: Whole numbers are tried at about this many values to a doubling, so that trials share batches.
_LEVELS = 3
#: A value within this share of a range from one of its ends is at that end.
_END = 0.02


class Dimension(NamedTuple):
    """Either `options`, or a range: of numbers, or of factors in a `formula`.

    Attributes:
        shapes: whether cells that differ in it cannot share a batch.
    """

    name: str
    shapes: bool
    options: list[Value] | None = None
    ends: tuple[float, float] = (0, 1)
    log: bool = False
    formula: str = ""

    def value(self, share: float) -> Value:
        if self.options:
            return self.options[min(int(share * len(self.options)), len(self.options) - 1)]
        if self.shapes:
            low, high = self.ends
            levels = max(math.ceil(_LEVELS * abs(math.log2(high / low))), 1) if self.log else 24
            share = round(share * levels) / levels
        is_whole = self.shapes and not self.formula
        number = _span(*self.ends, self.log).at(share, is_whole, digits=3)
        return self.formula.replace("#", f"{number:g}") if self.formula else number

    def holds_default(self, default: Any) -> bool:
        if self.options:
            return default in self.options
        return min(self.ends) <= (1 if self.formula else default) <= max(self.ends)

    def at_end(self, value: Any) -> bool:
        """Whether a value that it gave is at an end of its range, or of three or more numbers."""
        if self.options:
            numbers: list[Any] = [each for each in self.options if type(each) in (int, float)]
            ordered = len(numbers) == len(self.options) > 2
            return ordered and value in (min(numbers), max(numbers))
        number: Any = factor_in(value) if self.formula else value
        place, low, high = (math.log(each) if self.log else each for each in (number, *self.ends))
        return not _END < (place - low) / (high - low) < 1 - _END


@lru_cache
def _span(low: float, high: float, log: bool) -> Range:
    return Range(log=(low, high)) if log else Range(linear=(low, high))


def factor_in(value: Value) -> float | None:
    """Return the factor on the default that a dimension's value stands for, if it does."""
    found = re.match(r"(?:max\(round\()?([\d.e+-]+)\*\(", str(value))
    return float(found[1]) if found else None
