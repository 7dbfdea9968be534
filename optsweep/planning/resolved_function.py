"""Resolve a spec's functions: one landscape for each function and dimension."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optsweep import catalogue
from optsweep.catalogue.declarations import letters
from optsweep.core import limits
from optsweep.core.arrays import Array
from optsweep.core.box import Box, simplest
from optsweep.core.cell import Landscape, ResolvedStart, Vector
from optsweep.core.errors import Place, SpecError, blame, unknown
from optsweep.core.values import whole
from optsweep.formula.graph import in_order
from optsweep.formula.parse import calculate
from optsweep.functions.bbob import SUITE, WHOLE_SUITE
from optsweep.functions.formula import Formula, expression
from optsweep.planning.combining import Combiner
from optsweep.protocol.function import Function
from optsweep.spec.axes import Each, Range
from optsweep.spec.model import OWN, FunctionChoice, Spec, Start
from optsweep.survey.surveying import surveyed


@dataclass(frozen=True)
class ResolvedFunction:
    """One of a spec's functions, with its defaults filled in.

    Attributes:
        axes: `m`, and the settings that vary. A vector is there as text.
        keys: for each of those settings, the key of the choice or of its `params`.
    """

    place: Place
    choice: FunctionChoice
    function: Function
    axes: dict[str, list[Any]]
    keys: dict[str, Place]

    @property
    def dimensions(self) -> list[int]:
        return self.axes["m"]

    def at(self, point: dict[str, Any]) -> "ResolvedFunction":
        """Give the settings that vary their values at a point."""
        own: dict[str, Any] = {}
        params = dict(self.choice.params)
        for name, key in self.keys.items():
            value = point[name]
            if str(value).startswith("["):
                value = json.loads(value)
            if key[0] == "params":
                params[str(key[1])] = value
            else:
                own[name] = value
        return replace(self, choice=self.choice.model_copy(update=own | {"params": params}))

    @property
    def name(self) -> str:
        return self.choice.name or " ".join(str(self.choice.expression).split())

    @property
    def numbers(self) -> int:
        """The most numbers that a landscape holds in vectors, such as a checked minimizer."""
        vectors = len(_vectors(self._first.choice))
        if isinstance(self.choice.minimizer, float):
            vectors += 1
        if isinstance(self.choice.bounds or self.function.bounds, list):
            vectors += 4
        return vectors * max(self.dimensions)

    @property
    def _first(self) -> "ResolvedFunction":
        return self.at({name: values[0] for name, values in self.axes.items() if values})

    def landscape(self, m: int, identify: bool = False) -> Landscape:
        choice = self.choice
        function = self.function.sized(m)
        least, most = function.dimensions
        if not least <= m <= most:
            allowed = least if least == most else f"from {least} to {most:,}"
            hint = "; the entries of x count from 0" if choice.expression and m < least else ""
            place = (*self.place, "m") if choice.m else ("m",)
            raise SpecError.at(place, f"{self.name} has m {allowed}, not {m:,}{hint}")
        for key, vector in _vectors(choice).items():
            _check_length((*self.place, *key), vector, m)

        minimum, minimizer = function.minimum, function.minimizer
        if isinstance(minimum, str):
            minimum = calculate(minimum, {"m": m})
        if choice.expression is not None:
            minimum, minimizer = choice.minimum, choice.minimizer
        if minimizer is None and (choice.rotate or choice.shift == "random"):
            setting = "rotate" if choice.rotate else "shift"
            raise SpecError.at(
                (*self.place, setting), f"this needs a minimizer, and {self.name} has none"
            )
        if (
            minimizer is None
            and choice.confined
            and choice.shift != "none"
            and np.any(choice.shift)
        ):
            raise SpecError.at(
                (*self.place, "shift"),
                f"{self.name} is confined, so a shift takes part of it out of its bounds, and its "
                "minimum may be in that part. State its minimizer, or if it holds outside its "
                "bounds, give it confined: false",
            )

        params = choice.params
        landscape = Landscape(
            name=function.name,
            version=function.version,
            m=m,
            bounds=simplest(choice.bounds or function.bounds),
            minimum=minimum,
            minimizer=minimizer,
            expression=None if choice.name else self.name,
            params=params,
            defaults=[
                name for name, usual in function.params.items() if params[name] == _single(usual)
            ],
            shift=0.0 if choice.shift in ("none", None) else choice.shift,
            rotate=choice.rotate,
            finite_differences=choice.finite_differences,
            confined=bool(choice.confined),
            noise=choice.noise,
        )
        with blame(*self.place):
            function.check(landscape)
        if function.is_random(landscape):
            landscape = landscape.replace(random=True)
        box = Box(landscape)
        if minimizer is not None and (landscape.confined or landscape.expression):
            _check_inside((*self.place, "minimizer"), minimizer, box.low, box.high)
        if isinstance(landscape.shift, list) and np.delete(landscape.shift, box.free).any():
            raise SpecError.at((*self.place, "shift"), "a fixed coordinate cannot be shifted")
        as_it_comes = len(landscape.defaults) == len(params) and not landscape.confined
        if as_it_comes and function.success and not landscape.from_plugin:
            return landscape
        return surveyed(self.place, function, landscape, identify)


def resolve_functions(spec: Spec, combiner: Combiner, taken: set[str]) -> list[ResolvedFunction]:
    """`taken` are the names of the methods' parameters."""
    found = [
        _resolve(("function", k), member, spec, combiner, taken)
        for k, choice in enumerate(spec.function)
        for member in _members(choice)
    ]
    work = sum(
        (sum(resolved.dimensions) / len(resolved.dimensions) + 300)
        * combiner.count(resolved.axes)
        * (len(in_order([resolved.function.graph])) + 100)
        for resolved in found
        if isinstance(resolved.function, Formula)
        and resolved.choice.given() & {"minimum", "minimizer"}
    )
    if work > limits.CHECKING_WORK:
        raise SpecError.at(
            ("function",),
            f"checking each stated optimum at each m would take {work / limits.CHECKING_WORK:.1f} "
            "times the limit; split the sweep",
        )
    return found


def _members(choice: FunctionChoice) -> list[FunctionChoice]:
    """`bbob` names all 24, unless a plug-in has that name."""
    if letters(choice.name or "") != WHOLE_SUITE:
        return [choice]
    if WHOLE_SUITE in map(letters, catalogue.functions()):
        return [choice]
    labels = (choice.label and f"{choice.label} f{member.number}" for member in SUITE)
    return [
        choice.model_copy(update={"name": member.name, "label": label})
        for member, label in zip(SUITE, labels, strict=True)
    ]


def _resolve(
    place: Place, choice: FunctionChoice, spec: Spec, combiner: Combiner, taken: set[str]
) -> ResolvedFunction:
    function: Function
    if choice.expression is not None:
        with blame(*place, "expression"):
            function = expression(choice.expression)
    else:
        with blame(*place, "name"):
            function = catalogue.named("function", str(choice.name), catalogue.functions())

    params = {name: _single(default) for name, default in function.params.items()}
    declared = function.params | dict(function.unlisted)
    for name, value in choice.params.items():
        if name not in declared:
            raise SpecError.at((*place, "params", name), unknown("parameter", name, declared))
        is_vector = isinstance(declared[name], list)
        if isinstance(value, list) and not is_vector:
            value = Each(each=value)
        if isinstance(value, Each) and list in map(type, value.each) and not is_vector:
            raise SpecError.at((*place, "params", name), "each of its values is one number")
        params[name] = value
    resolved = {
        "name": function.name if choice.name else None,
        "params": params,
        "shift": function.shift if choice.shift is None else choice.shift,
        "confined": function.confined if choice.confined is None else choice.confined,
    }
    choice = choice.model_copy(update=resolved)
    axes, keys = _axes(choice, spec, combiner, taken)
    found = ResolvedFunction(place, choice, function, {"m": [], **axes}, keys)
    if "m" not in axes:
        found.axes["m"] = [_only_dimension(found._first.choice, function)]
    return found


def _axes(
    choice: FunctionChoice, spec: Spec, combiner: Combiner, taken: set[str]
) -> tuple[dict[str, list[Any]], dict[str, Place]]:
    keys: dict[str, Place] = {"shift": ("shift",), "noise": ("noise",)}
    taken = taken | {*Spec.model_fields, *keys}
    for name in choice.params:
        keys[OWN + name if name in taken else name] = ("params", name)
    given: dict[str, Any] = {"m": choice.m or spec.m}
    for name, key in keys.items():
        value = choice.params[str(key[1])] if key[0] == "params" else getattr(choice, name)
        if isinstance(value, Each | Range):
            given[name] = value.each if isinstance(value, Each) else value
    for name, ends in combiner.searched.items():
        if name in ("m", *keys):
            given[name] = [_far_end(name, ends, given.get(name))]
    axes = {}
    for name, axis in given.items():
        if axis:
            values = combiner.drawn(name, axis, is_whole=name == "m")
            labelled = [str(value) if isinstance(value, list) else value for value in values]
            axes[name] = combiner.distinct(name, labelled)
    if min([*axes.get("noise", [0]), *combiner.searched.get("noise", ())]) < 0:
        raise SpecError.at(("function",), "noise cannot be negative")
    return axes, {name: key for name, key in keys.items() if name in axes}


def _far_end(name: str, ends: tuple[float, float], given: object) -> float:
    """Return the value that stands for an axis whose values a search will choose."""
    if given:
        cause = f"the spec also gives {name} values; leave those out"
        raise SpecError.at(("threshold", "axis"), cause)
    if name != "m":
        return ends[1]
    with blame("threshold"):
        _, far = map(whole, ends)
    return far


def _single(default: Vector) -> Vector:
    return default[0] if isinstance(default, list) and len(default) == 1 else default


def _vectors(choice: FunctionChoice) -> dict[Place, list[float]]:
    given: dict[Place, object] = {("shift",): choice.shift, ("minimizer",): choice.minimizer}
    given[("bounds",)] = choice.bounds
    given |= {("params", name): value for name, value in choice.params.items()}
    return {key: value for key, value in given.items() if isinstance(value, list)}


def _only_dimension(choice: FunctionChoice, function: Function) -> int:
    least, most = function.dimensions
    if least == most:
        return least
    for vector in _vectors(choice).values():
        return len(vector)
    raise SpecError.at(("m",), f"this is required, since {function.name} has many dimensions")


def _check_length(place: Place, vector: Vector | None, m: int) -> None:
    if isinstance(vector, list) and len(vector) != m:
        raise SpecError.at(place, f"this has {len(vector)} coordinates, but m is {m}")


def labels(found: list[ResolvedFunction]) -> list[str]:
    """Label each function. Those that would share a label also show where they differ."""
    bases = [resolved.choice.label or resolved.name for resolved in found]
    settings = [
        resolved.choice.model_dump(exclude={"label", "m", "params"}) | resolved.choice.params
        for resolved in found
    ]
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for base, setting in zip(bases, settings, strict=True):
        for key, value in setting.items():
            values[base, key].add(str(value))
    details = [
        ", ".join(f"{key}={value}" for key, value in setting.items() if len(values[base, key]) > 1)
        for base, setting in zip(bases, settings, strict=True)
    ]
    return [f"{base} ({more})" if more else base for base, more in zip(bases, details, strict=True)]


def resolve_start(start: Start | None, landscape: Landscape) -> ResolvedStart:
    given = start.model_dump(exclude_none=True) if start else {}
    box = Box(landscape)
    for key, vector in given.items():
        _check_length(("start", key), vector, landscape.m)
    for key in given.keys() - {"spread"}:
        checked = np.where(box.ranges, landscape.walled, key == "point")
        lowest = np.where(checked, box.low, -np.inf)
        highest = np.where(checked, box.high, np.inf)
        _check_inside(("start", key), given[key], lowest, highest)
    if np.any(np.greater(given.get("low", 0), given.get("high", 0))):
        raise SpecError.at(("start",), "low must be below high")
    low, high = (box.low.tolist(), box.high.tolist()) if box.scaled else landscape.bounds
    return ResolvedStart(**{"low": low, "high": high} | given)


def _check_inside(place: Place, point: Vector, low: Array, high: Array) -> None:
    if not ((low <= point) & (point <= high)).all():
        raise SpecError.at(place, "this lies outside the bounds")
