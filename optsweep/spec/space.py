"""What is tuned of a method, and over which values."""

import math
import random
import re
from functools import lru_cache
from typing import Any, NamedTuple

from optsweep.core.cell import Value
from optsweep.core.errors import Place, SpecError, blame
from optsweep.protocol.method import Algorithm
from optsweep.protocol.parameters import Count, Number, Parameter
from optsweep.spec.axes import Range
from optsweep.spec.model import Spec
from optsweep.spec.tune_and_threshold import Tune

_N = Count("", 20, log=(2, 512))
#: Whole numbers are tried at about this many values to a doubling, so that trials share batches.
_LEVELS = 3
#: A value within this share of a range from one of its ends is at that end.
_END = 0.02
_SCATTERED = 256

#: A setting in the unit cube. None stands for the defaults.
Point = list[float] | None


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
            levels = math.ceil(_LEVELS * abs(math.log2(high / low))) or 1 if self.log else 24
            share = round(share * levels) / levels
        number = _span(*self.ends, self.log).at(share, self.shapes and not self.formula, digits=3)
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


def setting_at(space: list[Dimension], point: Point) -> dict[str, Value]:
    if point is None:
        return {}
    return {each.name: each.value(share) for each, share in zip(space, point, strict=True)}


def scattered(space: list[Dimension]) -> list[Point]:
    """Return where to look for a setting that can run: the centre, corners, and all over."""
    rng = random.Random(0)
    diagonal: list[Point] = [[share] * len(space) for share in (0.5, 0.0, 0.9999)]
    return diagonal + [
        [rng.choice([0.0, 0.9999, rng.random(), rng.random()]) for _ in space]
        for _ in range(_SCATTERED)
    ]


@lru_cache
def _span(low: float, high: float, log: bool) -> Range:
    return Range(log=(low, high)) if log else Range(linear=(low, high))


def factor_in(value: Value) -> float | None:
    """Return the factor on the default that a dimension's value stands for, if it does."""
    found = re.match(r"(?:max\(round\()?([\d.e+-]+)\*\(", str(value))
    return float(found[1]) if found else None


def space_of(
    place: Place, method: type[Algorithm], tune: Tune, fixed: set[str], spec: Spec
) -> list[Dimension]:
    """`fixed` is what the spec gives values. Names in `over` that it lacks are passed by."""
    parameters = method.parameters() | ({"N": _N} if method.uses_N else {})
    # More of these is more evaluations for each step.
    sizes = set() if method.whole_run else set(re.findall(r"\w+", getattr(method, "step_cost", "")))
    searched = spec.threshold.axis if spec.threshold else ""
    budgeted = (spec.budget or searched == "budget") and not (spec.steps or searched == "steps")
    free = set() if budgeted else {"N", *sizes}
    if tune.over is None:
        taken = {*fixed, *free, searched}
        found = (_declared(n, p) for n, p in parameters.items() if n not in taken)
        return list(filter(None, found))
    space = []
    for name in (name for name in tune.over if name in parameters):
        with blame(*place, "over", name):
            if name == searched:
                raise ValueError(f"{name} is the threshold's axis, and so cannot be tuned")
            if name in fixed:
                raise ValueError(f"the spec also gives {name} values; leave out one of the two")
            if name in free:
                raise ValueError(
                    f"tuning {name} needs a budget and no steps, or the largest wins for free"
                )
            space.append(_given(name, parameters[name], tune.over[name]))
    return space


def _declared(name: str, parameter: Parameter[Any]) -> Dimension | None:
    shapes, span = not isinstance(parameter, Number), parameter.span
    if span is None or span.options:
        return span and Dimension(name, shapes, list(span.options))
    formula = f"#*({parameter.default})" * (span.scale == "factor")
    if formula and isinstance(parameter, Count):
        formula = f"max(round({formula}), {parameter.least})"
    return Dimension(name, shapes, None, span.ends, span.scale != "linear", formula)


def _given(name: str, parameter: Parameter[Any], values: list[Any] | Range | None) -> Dimension:
    shapes = not isinstance(parameter, Number)
    if values is None:
        if found := _declared(name, parameter):
            return found
        raise SpecError.at((), "it declares no range; give one, as in {log: [0.01, 1]}")
    if not isinstance(values, Range):
        return Dimension(name, shapes, [parameter.typed(value) for value in values])
    low, high = ends = values.linear or values.log or (0, 0)
    if not isinstance(parameter, Number | Count) or low == high:
        raise ValueError("expected a list of values, or a range of numbers with two ends")
    for end in ends:
        parameter.read(end)
    return Dimension(name, shapes, None, ends, bool(values.log))
