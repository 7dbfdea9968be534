"""Work out what is tuned of a method, and the setting at a point of that space."""

import random
import re
from collections.abc import Collection
from typing import Any

from optsweep.core.cell import Value
from optsweep.core.errors import Place, SpecError, blame
from optsweep.protocol.method import Algorithm
from optsweep.protocol.parameters import Count, Number, Parameter
from optsweep.spec.axes import Range
from optsweep.spec.dimension import Dimension
from optsweep.spec.model import Spec
from optsweep.spec.tune_and_threshold import Tune

_N = Count("", 20, log=(2, 512))
_SCATTERED = 256

#: A setting in the unit cube. None stands for the defaults.
Point = list[float] | None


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


def space_of(
    place: Place,
    method: type[Algorithm],
    tune: Tune,
    fixed: set[str],
    searched: Collection[str],
    spec: Spec,
) -> list[Dimension]:
    """`fixed` is what the spec gives values. Names in `over` that it lacks are passed by."""
    parameters = method.parameters() | ({"N": _N} if method.uses_N else {})
    # More of these is more evaluations for each step.
    sizes = set() if method.whole_run else set(re.findall(r"\w+", getattr(method, "step_cost", "")))
    has_budget = spec.budget or "budget" in searched
    has_steps = spec.steps or "steps" in searched
    free = set() if has_budget and not has_steps else {"N", *sizes}
    if tune.over is None:
        taken = {*fixed, *free, *searched}
        found = (_declared(n, p) for n, p in parameters.items() if n not in taken)
        return list(filter(None, found))
    space = []
    for name in (name for name in tune.over if name in parameters):
        with blame(*place, "over", name):
            if name in searched:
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
    shapes = not isinstance(parameter, Number)
    span = parameter.span
    if span is None:
        return None
    if span.options:
        return Dimension(name, shapes, list(span.options))
    formula = f"#*({parameter.default})" if span.scale == "factor" else ""
    if formula and isinstance(parameter, Count):
        formula = f"max(round({formula}), {parameter.least})"
    return Dimension(name, shapes, None, span.ends, span.scale != "linear", formula)


def _given(name: str, parameter: Parameter[Any], values: list[Any] | Range | None) -> Dimension:
    shapes = not isinstance(parameter, Number)
    if values is None:
        declared = _declared(name, parameter)
        if declared:
            return declared
        raise SpecError.at((), "it declares no range; give one, as in {log: [0.01, 1]}")
    if not isinstance(values, Range):
        return Dimension(name, shapes, [parameter.typed(value) for value in values])
    ends = values.linear or values.log or (0, 0)
    if not isinstance(parameter, Number | Count) or ends[0] == ends[1]:
        raise ValueError("expected a list of values, or a range of numbers with two ends")
    for end in ends:
        parameter.read(end)
    return Dimension(name, shapes, None, ends, bool(values.log))
