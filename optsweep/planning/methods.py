"""Resolve a spec's methods: their axes, and the cell at each point of those."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from optsweep import catalogue
from optsweep.core.cell import ENGINE_REVISION, Cell, Landscape, ResolvedStart, Value
from optsweep.core.errors import MOST_FAULTS, Fault, Place, SpecError, blame, unknown
from optsweep.engine.cost import start_cost
from optsweep.engine.defaults import Settling, is_users
from optsweep.formula.parse import calculate
from optsweep.planning.functions import ResolvedFunction
from optsweep.planning.points import Combiner
from optsweep.protocol.method import Algorithm, Method
from optsweep.protocol.parameters import Choice, Count, Flag, Number, Parameter
from optsweep.spec.axes import Range
from optsweep.spec.model import DEFAULT_N, MethodChoice, Spec, Stop
from optsweep.spec.space import Dimension, space_of
from optsweep.spec.tune_and_threshold import Tune
from optsweep.survey.curvature import curvature_of

DEFAULT_STEPS = 1000
_NO_STOP = Stop()
_SIZES = "N", "steps", "budget"


class Problem(NamedTuple):
    """What a method meets. `facts` are what its formulas may know of that."""

    landscape: Landscape
    start: ResolvedStart
    goal: float | None = None
    facts: dict[str, float] = {}


@dataclass(frozen=True)
class ResolvedMethod:
    """One of a spec's methods, with the axes that multiply its cells.

    Attributes:
        setting: the single values of a method that is `only` for some problems.
        space: what is tuned.
    """

    place: Place
    choice: MethodChoice
    method: type[Algorithm]
    axes: dict[str, list[Any]]
    setting: dict[str, Value] | None
    tune: Tune | None
    space: list[Dimension]
    _shapes: dict[tuple[object, ...], tuple[Settling, Cell]] = field(default_factory=dict)
    _curvatures: dict[int, float] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.choice.label or self.method.name

    @cached_property
    def version(self) -> str:
        return catalogue.version_of(self.method)

    @cached_property
    def parameters(self) -> dict[str, Parameter[Any]]:
        return self.method.parameters()

    @property
    def numbers(self) -> int:
        """The most numbers that a cell holds in a matrix."""
        values = (value for axis in self.axes.values() for value in axis)
        return max((len(value) ** 2 for value in values if isinstance(value, list)), default=0)

    def _choices(self) -> Iterator[dict[str, Any]]:
        names = [name for name in self.axes if isinstance(self.parameters.get(name), Choice | Flag)]
        combinations = itertools.product(*map(self.axes.__getitem__, names))
        return (dict(zip(names, row, strict=True)) | (self.setting or {}) for row in combinations)

    def check_gradient(self, resolved: ResolvedFunction) -> None:
        available = resolved.function.has_gradient or resolved.choice.finite_differences
        if not available and any(map(self.method.needs_gradient, self._choices())):
            raise SpecError.at(
                self.place,
                f"{self.method.name} needs gradients, and {resolved.name} has none; give the "
                "function finite_differences: true to pay 2m + 1 evaluations for each",
            )

    @cached_property
    def _exact(self) -> list[str]:
        """What decides a cell's shape."""
        others = [name for name, each in self.parameters.items() if not isinstance(each, Number)]
        return [*_SIZES, *others]

    @cached_property
    def _uses_curvature(self) -> bool:
        defaults = [parameter.default for parameter in self.parameters.values()]
        return "curvature" in str([defaults, self.axes, self.setting, self.space])

    def _facts(self, problem: Problem) -> dict[str, float]:
        """Measuring the curvature takes calls, so that waits for a method which needs it."""
        if not (self._uses_curvature and is_users(problem.landscape)):
            return problem.facts
        if id(problem) not in self._curvatures:
            self._curvatures[id(problem)] = curvature_of(problem.landscape)
        return problem.facts | {"curvature": self._curvatures[id(problem)]}

    def cell(
        self, spec: Spec, problem: Problem, values: dict[str, Any], trial_seed: int | None
    ) -> Cell:
        """Return the cell with these values. A trial's runs are its own, and record nothing."""
        exact = [id(v) if type(v := values.get(name)) is list else v for name in self._exact]
        if (key := (id(problem), trial_seed, *exact)) not in self._shapes:
            places = {name: (name,) for name in _SIZES} | {
                "N": (*self.place * bool(self.choice.N), "N")
            }
            sizes: Any = {
                "N": DEFAULT_N
                if self.method.uses_N or _gets_usual_budget(self.method, spec)
                else None,
                "budget": spec.budget,
            } | values
            given = values | {
                k: _sized(places[k], sizes.get(k), problem.landscape.m) for k in places
            }
            with blame(*self.place):
                settling = Settling(self.method, self._facts(problem), given)
            shape = self._shape(spec, problem, given, settling)
            if not self.method.uses_N and "N" not in values:
                shape = shape._replace(N=None)
            if trial_seed is not None:
                shape = shape._replace(seed=trial_seed, checkpoints=2, coordinates=0)
            self._shapes[key] = settling, shape.replace()
        settling, shape = self._shapes[key]
        with blame(*self.place):
            return settling.finish(shape, values)

    def _shape(
        self, spec: Spec, problem: Problem, axes: dict[str, Any], settling: Settling
    ) -> Cell:
        """Return a cell that lacks only its real-valued parameters, and its ids."""
        landscape, start, weight = problem.landscape, problem.start, 1.0
        if not self.method.needs_gradient(axes):
            landscape = (
                landscape.replace(finite_differences=False)
                if landscape.finite_differences
                else landscape
            )
        elif spec.gradient_weight and axes["budget"] and not landscape.finite_differences:
            weight = float(landscape.m if spec.gradient_weight == "m" else spec.gradient_weight)
        stop, kept = spec.stop or _NO_STOP, spec.record.coordinates
        price = weight * landscape.gradient_cost
        steps, budget = self._length(axes["budget"], axes["steps"], price, start, settling.known)
        return Cell(
            method=self.method.name,
            version=self.version,
            params=settling.params,
            defaults=settling.defaults,
            landscape=landscape,
            N=axes["N"],
            steps=steps,
            budget=budget,
            gradient_weight=weight,
            stop_move=None if self.method.whole_run else stop.move,
            stop_gap=None if landscape.noisy else stop.gap,  # No method can see the true gap.
            seed=spec.seed,
            start=start,
            checkpoints=min(spec.record.points, steps + 1),
            coordinates=landscape.m if kept == "all" else min(kept, landscape.m),
            engine=ENGINE_REVISION,
        )

    def _length(
        self,
        budget: int | None,
        steps: int | None,
        price: float,
        start: ResolvedStart,
        known: dict[str, Any],
    ) -> tuple[int, int | None]:
        """Return a run's steps and budget, if each of its evaluations has this price."""
        if self.method.whole_run or not issubclass(self.method, Method):
            budget = budget or (steps or DEFAULT_STEPS) * known["N"]
            return budget, budget
        setup, cost = (
            int(calculate(formula, known)) * price
            for formula in (self.method.setup_cost, self.method.step_cost)
        )
        setup += start_cost(self.method, start)
        if budget is None or cost == 0:
            return steps or DEFAULT_STEPS, budget
        if budget < setup + cost:
            least = math.ceil(setup + cost)
            cause = f"one step of {self.label} takes {least:,} evaluations, not {budget:,}"
            raise SpecError.at(("budget",), cause + f", at N = {known['N']}" * bool(known["N"]))
        return steps or int((budget - setup) // cost), budget


def _sized(place: Place, size: int | str | None, m: int) -> int | None:
    """Work out a formula over m."""
    if not isinstance(size, str):
        return size
    with blame(*place):
        if not 1 <= (number := calculate(size, {"m": m})) < 2**32:
            raise ValueError(f"{size} is {number:g} at m = {m}; expected 1 to {2**32 - 1:,}")
        if not math.isclose(number, round(number)):
            raise ValueError(f"{size} is {number:g} at m = {m}; make it whole with floor or round")
    return round(number)


def resolve_methods(spec: Spec, combiner: Combiner) -> list[ResolvedMethod]:
    found = [_resolve(k, spec, combiner) for k in range(len(spec.method))]
    usable = {name: each for resolved in found for name, each in resolved.parameters.items()}
    named: dict[str, type[Algorithm]] = {}
    for resolved in found:
        if named.setdefault(resolved.label, resolved.method) is not resolved.method:
            raise SpecError.at(resolved.place, f"another method has the label {resolved.label!r}")
    _refuse_unknown(("grid",), spec.grid, usable)
    if spec.tune and spec.tune.over:
        sizes = {"N": None} if any(each.method.uses_N for each in found) else {}
        _refuse_unknown(("tune", "over"), spec.tune.over, usable | sizes)
    for name in spec.grid:
        if all(name in each.choice.grid for each in found if name in each.parameters):
            # It is overridden, but checked. A lone word that names nothing is no formula.
            for value in _axis(("grid", name), usable[name], spec.grid[name], combiner):
                if str(value).isalpha() and value not in (*usable, *_SIZES, "m", "width"):
                    with blame("grid", name):
                        usable[name].read(value)
    return found


def _resolve(index: int, spec: Spec, combiner: Combiner) -> ResolvedMethod:
    place, choice = ("method", index), spec.method[index]
    with blame(*place, "name"):
        method = catalogue.named("method", choice.name, catalogue.methods())
    parameters, tune = method.parameters(), spec.tune_of(index)
    _refuse_unknown((*place, "grid"), choice.grid, parameters)

    axes = _size_axes(place, choice, method, spec, combiner)
    for name, parameter in parameters.items():
        if name in choice.grid:
            axes[name] = _axis((*place, "grid", name), parameter, choice.grid[name], combiner)
        elif name in spec.grid:
            axes[name] = _axis(("grid", name), parameter, spec.grid[name], combiner)
    grid = {k: v if isinstance(v, Range) else axes[k] for k, v in choice.grid.items()}

    own_over = choice.tune and choice.tune.over
    _refuse_unknown(
        (*place, "tune", "over"), own_over or {}, parameters | dict.fromkeys(["N"] * method.uses_N)
    )
    given = axes.keys() - {"N"} | ({"N"} if choice.N or spec.N else set())
    space = space_of((*place * bool(own_over), "tune"), method, tune, given, spec) if tune else []
    if any(dimension.name == "N" for dimension in space):
        del axes["N"]
    if spec.threshold:
        axes |= _searched(method, spec, given)
    own = [name for name in ("N", *grid) if (name in grid or choice.N) and len(axes[name]) == 1]
    setting = {name: axes.pop(name)[0] for name in own} if choice.only else None
    choice = choice.model_copy(update={"name": method.name, "grid": grid})
    return ResolvedMethod(place, choice, method, axes, setting, tune, space)


def _size_axes(
    place: Place, choice: MethodChoice, method: type[Algorithm], spec: Spec, combiner: Combiner
) -> dict[str, list[Any]]:
    sizes: dict[str, Any] = {}
    paced = not (method.whole_run and _has_budget(spec))
    N = choice.N or spec.N
    if paced and (method.uses_N or (method.whole_run and N)):
        sizes["N"] = N or [DEFAULT_N]
    elif choice.N:
        hint = "; its population is grid: {popsize: …}" * ("popsize" in method.parameters())
        raise SpecError.at((*place, "N"), f"{method.name} does not use N{hint}")
    if paced and spec.steps:
        sizes["steps"] = spec.steps
    if isinstance(spec.budget, list | Range):
        sizes["budget"] = spec.budget
    return {k: combiner.distinct(k, combiner.drawn(k, axis, True)) for k, axis in sizes.items()}


def _has_budget(spec: Spec) -> bool:
    return bool(spec.budget or (spec.threshold and spec.threshold.axis == "budget"))


def _gets_usual_budget(method: type[Algorithm], spec: Spec) -> bool:
    """Without a budget, a whole-run method gets what N points would cost in that many steps."""
    return method.whole_run and not _has_budget(spec)


def _searched(method: type[Algorithm], spec: Spec, given: set[str]) -> dict[str, list[Any]]:
    """Return the threshold's axis with its far end, if it is one of a method's."""
    assert spec.threshold
    name, paced = spec.threshold.axis, not (method.whole_run and _has_budget(spec))
    parameter = method.parameters().get(name, Count("", 1, most=2**32 - 1))
    if name not in (*_SIZES, *method.parameters()):
        return {}
    with blame("threshold", "axis"):
        if name in given or (name == "budget" and spec.budget):
            raise ValueError(f"the spec also gives {name} values; leave those out")
        if name in ("N", "steps") and not (
            paced and (name == "steps" or method.uses_N or method.whole_run)
        ):
            raise ValueError(f"{method.name} does not use {name}")
        if not isinstance(parameter, Number | Count):
            raise ValueError(f"{name} is no number")
    with blame("threshold", "from"):
        parameter.read(spec.threshold.start)
    with blame("threshold", "to"):
        return {name: [parameter.read(spec.threshold.to)]}


def _axis(
    place: Place, parameter: Parameter[Any], typed: list[Any] | Range, combiner: Combiner
) -> list[Value]:
    name = str(place[-1])
    with blame(*place):
        values = combiner.drawn(name, typed, isinstance(parameter, Count))
        return combiner.distinct(name, [parameter.typed(value) for value in values])


def _refuse_unknown(place: Place, grid: dict[str, Any], valid: dict[str, Any]) -> None:
    def cause(name: str) -> str:
        if name in Spec.model_fields and place[-1] == "grid":
            return f"{name} is a key of the spec itself; move it out of grid"
        return unknown("parameter", name, valid)

    if strays := [name for name in grid if name not in valid]:
        raise SpecError(*(Fault((*place, name), cause(name)) for name in strays[:MOST_FAULTS]))
