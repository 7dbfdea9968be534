"""Expand a spec into its cells."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from optsweep.catalogue.declarations import replaces_built_in
from optsweep.catalogue.registry import Sources, known_sources, needs
from optsweep.core import limits
from optsweep.core.cell import Cell, Value
from optsweep.core.criterion import Criterion, criteria_in_words
from optsweep.core.errors import Place, SpecError
from optsweep.engine.cost import Cost, Sizes
from optsweep.engine.defaults import facts
from optsweep.spec.criteria import criterion_for, default_criterion
from optsweep.spec.functions import ResolvedFunction, labels, resolve_functions, resolve_start
from optsweep.spec.methods import ResolvedMethod, resolve_methods
from optsweep.spec.model import Spec
from optsweep.spec.trial import Trials


class PlannedCell(NamedTuple):
    """A cell's place in one sweep.

    `axes` holds the labels `method` and `function`, `m`, and of `N`, `steps` and the method's
    parameters those that apply and that the spec set. Defaults are left out, since they follow
    from the rest.
    """

    cell: Cell
    axes: dict[str, Value]
    criterion: Criterion
    cost: Cost


@dataclass(frozen=True)
class Plan:
    """A resolved spec, its cells and their plug-ins. Entries may differ in their labels alone."""

    spec: Spec
    entries: list[PlannedCell]
    code: Sources = field(default_factory=dict)

    @cached_property
    def _shapes(self) -> list[PlannedCell]:
        return list({(e.cell.shape, e.axes["function"]): e for e in self.entries}.values())

    @property
    def replacements(self) -> list[str]:
        """Say which built-in names stand for the user's own code here."""
        cells = [entry.cell for entry in self._shapes]
        used = {("method", cell.method) for cell in cells if cell.from_plugin}
        used |= {("function", c.landscape.name) for c in cells if c.landscape.from_plugin}
        return [
            f"{name} is a plug-in, and not the built-in {kind}"
            for kind, name in sorted(used)
            if replaces_built_in(kind, name)
        ]

    @property
    def notes(self) -> list[str]:
        """What was decided on the user's behalf."""
        return [*criteria_in_words((e.axes, e.criterion) for e in self._shapes), *self.replacements]


def plan(spec: Spec, identify: bool = True) -> Plan:
    """Check a spec against the catalogue and the limits, and list its cells.

    Cells that are not to be stored need not `identify` their plug-ins' data.
    """
    methods, functions = resolve_methods(spec), resolve_functions(spec)
    cells = sum(math.prod(map(len, method.axes.values())) for method in methods)
    cells *= sum(len(function.dimensions) for function in functions)
    _limit((), cells, limits.CELLS, "cells")
    _limit(("runs",), cells * spec.most_runs, limits.RUNS, "runs in all")
    numbers = max(method.numbers for method in methods) + max(each.numbers for each in functions)
    numbers += sum(len(value) for _, value in spec.start or () if isinstance(value, list))
    _limit((), cells * numbers, limits.CELL_NUMBERS, "numbers in its cells' vectors and matrices")

    entries = _entries(spec, methods, functions, identify)
    unique = list({_place_of(entry): entry for entry in entries}.values())
    stored = spec.most_runs * sum(entry.cost.run_bytes for entry in unique)
    _limit(("record",), stored // 10**9, limits.SWEEP_BYTES // 10**9, "GB of results")

    shared = {
        name: method.axes[name]
        for method in methods
        for name in spec.grid.keys() & method.axes.keys() - method.choice.grid.keys()
    }
    resolved = {
        "grid": spec.grid | shared,
        "method": [method.choice for method in methods],
        "function": [function.choice for function in functions],
    }
    used = {key for e in unique if identify and e.cell.uses_plugins for key in needs(e.cell)}
    code = {key: files for key, files in known_sources().items() if key in used} if used else {}
    return Plan(spec.model_copy(update=resolved), unique, code)


def _place_of(entry: PlannedCell) -> tuple[object, ...]:
    """A cell is listed once for each label. A formula is one too: at some m, two may agree."""
    axes = entry.axes
    formulas = [axes[name] for name in ("N", "steps") if type(axes.get(name)) is str]
    return axes["method"], axes["function"], entry.cell.id, *formulas


def _entries(
    spec: Spec, methods: list[ResolvedMethod], functions: list[ResolvedFunction], identify: bool
) -> Iterator[PlannedCell]:
    problems, trials = [], Trials()
    costs: dict[str, Cost] = {}
    for function, label in zip(functions, labels(functions), strict=True):
        for landscape in (function.landscape(m, identify) for m in function.dimensions):
            usual = function.function.success or default_criterion(landscape)
            criterion = criterion_for(landscape, spec.success, usual)
            if spec.stop and spec.stop.gap is not None and landscape.minimum is None:
                raise SpecError.at(
                    ("stop", "gap"), f"this needs a known minimum, which {label} lacks"
                )
            problems.append(
                (function, label, landscape, resolve_start(spec.start, landscape), criterion)
            )

    for method, (function, label, landscape, start, criterion) in itertools.product(
        methods, problems
    ):
        method.check_gradient(function)
        fixed: dict[str, Value] = {"method": method.label, "function": label, "m": landscape.m}
        goal, about = criterion.value if landscape.minimum is None else None, facts(landscape)
        for cell, axes in method.cells(spec, landscape, start, goal):
            if identify and cell.from_plugin:
                cell = cell.replace(data=trials.data_of(cell))
            if cell.shape not in costs:
                costs[cell.shape] = _checked_cost(cell, Sizes(cell, about))
            yield PlannedCell(cell, fixed | axes, criterion, costs[cell.shape])


def _checked_cost(cell: Cell, sizes: Sizes) -> Cost:
    """Refuse a run that is too large."""
    _limit(("N",), cell.N or 1, limits.POINTS, "points")
    memory = f"MB of memory at m = {cell.landscape.m}"
    _limit(("steps",), max(sizes.evaluations, cell.steps), limits.EVALUATIONS, "evaluations a run")
    _limit(("m",), sizes.working_bytes // 10**6, limits.RUN_BYTES // 10**6, memory)
    _limit(("record",), sizes.run_bytes // 10**6, limits.RECORD_BYTES // 10**6, "MB of a run")
    return sizes.cost()


def _limit(place: Place, count: int, most: int, what: str) -> None:
    if count > most:
        raise SpecError.at(place, f"the spec asks for {count:,} {what}; the limit is {most:,}")
