"""Resolve a spec's methods: their axes, and the cell at each point of those."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from optsweep import catalogue
from optsweep.core.cell import ENGINE_REVISION, Cell, Landscape, ResolvedStart, Value
from optsweep.core.errors import MOST_FAULTS, Fault, Place, SpecError, blame, unknown
from optsweep.engine.cost import start_cost
from optsweep.engine.defaults import Settling, facts
from optsweep.formula.parse import calculate
from optsweep.protocol.method import Algorithm, Method
from optsweep.protocol.parameters import Choice, Flag, Number, Parameter
from optsweep.spec.functions import ResolvedFunction
from optsweep.spec.model import MethodChoice, Spec, Stop

DEFAULT_STEPS = 1000
_NO_STOP = Stop()


@dataclass(frozen=True)
class ResolvedMethod:
    """One of a spec's methods, with the axes that multiply its cells."""

    place: Place
    choice: MethodChoice
    method: type[Algorithm]
    axes: dict[str, list[Any]]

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
        return (dict(zip(names, values, strict=True)) for values in combinations)

    def check_gradient(self, resolved: ResolvedFunction) -> None:
        available = resolved.function.has_gradient or resolved.choice.finite_differences
        if not available and any(map(self.method.needs_gradient, self._choices())):
            raise SpecError.at(
                self.place,
                f"{self.method.name} needs gradients, and {resolved.name} has none; give the "
                "function finite_differences: true to pay 2m + 1 evaluations for each",
            )

    def cells(
        self, spec: Spec, landscape: Landscape, start: ResolvedStart, goal: float | None
    ) -> Iterator[tuple[Cell, dict[str, Any]]]:
        """Yield the cell at each point of the axes."""
        exact = [name for name in self.axes if not isinstance(self.parameters.get(name), Number)]
        shapes: dict[tuple[int, ...], tuple[Settling, Cell]] = {}
        known, budget = facts(landscape), _sized(("budget",), spec.budget, landscape.m)
        places = {"N": (*self.place, "N") if self.choice.N else ("N",), "steps": ("steps",)}
        for values in itertools.product(*self.axes.values()):
            axes = dict(zip(self.axes, values, strict=True))
            if (key := tuple([id(axes[name]) for name in exact])) not in shapes:
                given = axes | {k: _sized(places[k], axes.get(k), landscape.m) for k in places}
                with blame(*self.place):
                    settling = Settling(self.method, known, given)
                given["budget"] = budget
                shapes[key] = settling, self._shape(spec, landscape, start, goal, given, settling)
            settling, shape = shapes[key]
            with blame(*self.place):
                cell = settling.finish(shape, axes)
            yield cell, axes

    def _shape(
        self,
        spec: Spec,
        landscape: Landscape,
        start: ResolvedStart,
        goal: float | None,
        axes: dict[str, Any],
        settling: Settling,
    ) -> Cell:
        """Return a cell that lacks only its real-valued parameters."""
        if landscape.finite_differences and not self.method.needs_gradient(axes):
            landscape = landscape.replace(finite_differences=False)
        stop, kept = spec.stop or _NO_STOP, spec.record.coordinates
        steps, budget = self._length(
            axes["budget"], axes["steps"], landscape, start, settling.known
        )
        return Cell(
            method=self.method.name,
            version=self.version,
            params=settling.params,
            defaults=settling.defaults,
            landscape=landscape,
            N=axes.get("N"),
            steps=steps,
            budget=budget,
            stop_move=None if self.method.whole_run else stop.move,
            stop_gap=stop.gap,
            goal=goal,
            seed=spec.seed,
            start=start,
            checkpoints=min(spec.record.points, steps + 1),
            coordinates=landscape.m if kept == "all" else min(kept, landscape.m),
            engine=ENGINE_REVISION,
        ).replace()

    def _length(
        self,
        budget: int | None,
        steps: int | None,
        landscape: Landscape,
        start: ResolvedStart,
        known: dict[str, Any],
    ) -> tuple[int, int | None]:
        """Return a run's steps and budget."""
        if self.method.whole_run or not issubclass(self.method, Method):
            budget = budget or (steps or DEFAULT_STEPS) * known["N"]
            return budget, budget
        setup, cost = (
            int(calculate(formula, known)) * landscape.gradient_cost
            for formula in (self.method.setup_cost, self.method.step_cost)
        )
        setup += start_cost(self.method, start)
        if budget is None or cost == 0:
            return steps or DEFAULT_STEPS, budget
        if budget < setup + cost:
            cause = f"one step of {self.label} takes {setup + cost:,} evaluations, not {budget:,}"
            raise SpecError.at(("budget",), cause)
        return steps or (budget - setup) // cost, budget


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


def resolve_methods(spec: Spec) -> list[ResolvedMethod]:
    found = [_resolve(("method", k), choice, spec) for k, choice in enumerate(spec.method)]
    usable = {name: each for resolved in found for name, each in resolved.parameters.items()}
    named: dict[str, type[Algorithm]] = {}
    for resolved in found:
        if named.setdefault(resolved.label, resolved.method) is not resolved.method:
            raise SpecError.at(resolved.place, f"another method has the label {resolved.label!r}")
    _refuse_unknown(("grid",), spec.grid, usable)
    for name in spec.grid:
        if all(name in each.choice.grid for each in found if name in each.parameters):
            _axis(("grid", name), usable[name], spec.grid[name])  # Overridden, but still checked.
    return found


def _resolve(place: Place, choice: MethodChoice, spec: Spec) -> ResolvedMethod:
    with blame(*place, "name"):
        method = catalogue.named("method", choice.name, catalogue.methods())
    parameters = method.parameters()
    _refuse_unknown((*place, "grid"), choice.grid, parameters)

    axes: dict[str, list[Any]] = {}
    # Without a budget, a whole-run method gets what N points for that many steps would cost.
    paced = not (method.whole_run and spec.budget)
    if paced and (method.uses_N or method.whole_run):
        axes["N"] = choice.N or spec.N
    elif choice.N:
        hint = "; its population is grid: {popsize: …}" * ("popsize" in parameters)
        raise SpecError.at((*place, "N"), f"{method.name} does not use N{hint}")
    if paced and spec.steps:
        axes["steps"] = spec.steps
    for name, parameter in parameters.items():
        if name in choice.grid:
            axes[name] = _axis((*place, "grid", name), parameter, choice.grid[name])
        elif name in spec.grid:
            axes[name] = _axis(("grid", name), parameter, spec.grid[name])
    resolved = {"name": method.name, "grid": {name: axes[name] for name in choice.grid}}
    return ResolvedMethod(place, choice.model_copy(update=resolved), method, axes)


def _axis(place: Place, parameter: Parameter[Any], typed: list[Any]) -> list[Value]:
    with blame(*place):
        values = [parameter.read(value) for value in typed]
    return list({repr(value): value for value in values}.values())


def _refuse_unknown(place: Place, grid: dict[str, Any], valid: dict[str, Any]) -> None:
    def cause(name: str) -> str:
        if name in Spec.model_fields:
            return f"{name} is a key of the spec itself; move it out of grid"
        return unknown("parameter", name, valid)

    if strays := [name for name in grid if name not in valid]:
        raise SpecError(*(Fault((*place, name), cause(name)) for name in strays[:MOST_FAULTS]))
