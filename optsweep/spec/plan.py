"""Expand a spec into its cells."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from optsweep import limits
from optsweep.cell import Cell, Value
from optsweep.cost import bytes_per_run, evaluations_per_run, working_bytes
from optsweep.errors import Place, SpecError
from optsweep.spec.contenders import Contender, contenders
from optsweep.spec.landscapes import Subject, check_criterion, labels, origin, subjects
from optsweep.spec.model import Spec

__all__ = ["Entry", "Plan", "check_criterion", "plan"]


@dataclass(frozen=True)
class Entry:
    """A cell's place in one sweep.

    `axes` holds the labels `method` and `function`, `m`, and of `N`, `steps` and the method's
    parameters those that apply and that the spec set. Defaults are left out, since they follow
    from the rest.
    """

    cell: Cell
    axes: dict[str, Value]


@dataclass(frozen=True)
class Plan:
    """A resolved spec and its cells. Entries with different labels may hold the same cell."""

    spec: Spec
    entries: list[Entry]


def plan(spec: Spec) -> Plan:
    """Check a spec against the catalogue and the limits, and list its cells."""
    methods, functions = contenders(spec), subjects(spec)
    cells = sum(math.prod(map(len, method.axes.values())) for method in methods)
    cells *= sum(len(function.dimensions) for function in functions)
    _limit((), cells, limits.CELLS, "cells")
    _limit(("runs",), cells * spec.most_runs, limits.RUNS, "runs in all")
    numbers = max(method.numbers for method in methods) + max(each.numbers for each in functions)
    if spec.start and isinstance(spec.start.point, list):
        numbers += len(spec.start.point)
    _limit((), cells * numbers, limits.CELL_NUMBERS, "numbers in its cells' vectors and matrices")

    unique: dict[tuple[Value, ...], Entry] = {}
    shapes: dict[str, int] = {}
    stored = 0
    for entry in _entries(spec, methods, functions):
        cell = entry.cell
        if (
            unique.setdefault((entry.axes["method"], entry.axes["function"], cell.id), entry)
            is entry
        ):
            if cell.shape not in shapes:
                shapes[cell.shape] = _checked_size(cell)
            stored += shapes[cell.shape] * spec.most_runs
            _limit(
                ("record",), stored // 10**9, limits.SWEEP_BYTES // 10**9, "GB of results or more"
            )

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
    return Plan(spec.model_copy(update=resolved), list(unique.values()))


def _entries(spec: Spec, methods: list[Contender], functions: list[Subject]) -> Iterator[Entry]:
    problems = []
    for function, label in zip(functions, labels(functions), strict=True):
        for landscape in map(function.landscape, function.dimensions):
            check_criterion(spec.success, landscape)
            if spec.stop and spec.stop.gap is not None and landscape.minimum is None:
                raise SpecError.at(
                    ("stop", "gap"), f"this needs a known minimum, which {label} lacks"
                )
            problems.append((function, label, landscape, origin(spec.start, landscape)))

    for method, (function, label, landscape, start) in itertools.product(methods, problems):
        method.check_gradient(function)
        fixed: dict[str, Value] = {"method": method.label, "function": label, "m": landscape.m}
        for values in itertools.product(*method.axes.values()):
            axes = dict(zip(method.axes, values, strict=True))
            yield Entry(method.cell(spec, landscape, start, axes), fixed | axes)


def _checked_size(cell: Cell) -> int:
    """Refuse a run that is too large, and return the bytes that it stores."""
    _limit(("N",), cell.N or 1, limits.POINTS, "points")
    _limit(
        ("steps",),
        max(evaluations_per_run(cell), cell.steps),
        limits.EVALUATIONS,
        "evaluations a run",
    )
    megabytes = working_bytes(cell) // 10**6
    _limit(("m",), megabytes, limits.RUN_BYTES // 10**6, f"MB of memory at m = {cell.landscape.m}")
    _limit(("record",), bytes_per_run(cell) // 10**6, limits.RECORD_BYTES // 10**6, "MB of a run")
    return bytes_per_run(cell)


def _limit(place: Place, count: int, most: int, what: str) -> None:
    if count > most:
        raise SpecError.at(place, f"the spec asks for {count:,} {what}; the limit is {most:,}")
