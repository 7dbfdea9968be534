"""Test a plug-in for the faults that would spoil a sweep without raising."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from optsweep import catalogue
from optsweep.catalogue import registry
from optsweep.catalogue.declarations import Declaration, kind_of
from optsweep.catalogue.importing import their_traceback
from optsweep.core.arrays import Array, Mask
from optsweep.core.box import Box
from optsweep.core.cell import Cell, Job, Landscape
from optsweep.core.errors import OptsweepError
from optsweep.engine import cost
from optsweep.engine.independence import dependence
from optsweep.engine.instances import Instances
from optsweep.engine.run import run, steady_arithmetic
from optsweep.planning.plan import plan
from optsweep.protocol.function import Function
from optsweep.protocol.method import Algorithm, Method
from optsweep.protocol.parameters import Number
from optsweep.runs import Runs
from optsweep.spec.model import Spec

_RUNS, _POINTS = 24, 5

#: A test returns what is wrong, if anything.
Test = Callable[[Any, int], str | None]


class Finding(NamedTuple):
    subject: str
    test: str
    fault: str | None


def findings(path: Path, m: int = 3) -> Iterator[Finding]:
    """Test all that a file declares, in dimension `m` or the nearest that a function has."""
    for member in registry.declared_in(path):
        subject = f"{kind_of(member)} {member.name}"
        for position, (name, test) in enumerate(_tests(member).items()):
            fault = _attempt(test, member, m)
            yield Finding(subject, name, fault)
            if fault and position == 0:
                break  # The others would all fail in the same way.


def _tests(member: Declaration) -> dict[str, Test]:
    if not isinstance(member, Function):
        tests: dict[str, Test] = {"shapes": _runs, "declared costs": _costs, "repeatable": _repeats}
        return tests | {"batch invariance": _runs_apart} if issubclass(member, Method) else tests
    tests = {"shapes": _values, "batch invariance": _values_apart}
    if member.has_gradient:
        tests["gradient"] = _gradient
    if member.minimum is not None or member.minimizer is not None:
        tests["stated optimum"] = _optimum
    return tests


def _attempt(test: Test, member: Declaration, m: int) -> str | None:
    try:
        with catalogue.including(member), steady_arithmetic():
            return test(member, m)
    except OptsweepError as error:
        return str(error)
    except (Exception, SystemExit) as error:
        return their_traceback(error)


def _cells(**spec: Any) -> list[Cell]:
    planned = plan(Spec.check({"success": {"value": 0}} | spec), identify=False)
    return [entry.cell for entry in planned.entries]


def _landscape(function: Function, m: int) -> Landscape:
    least, most = function.dimensions
    choice = {"name": function.name, "shift": "none"}
    with catalogue.including(function):
        return _cells(method="cbo", function=choice, m=min(max(m, least), most))[0].landscape


def _sample(function: Function, m: int) -> tuple[Array, Callable[..., tuple[Array, Any]]]:
    """Return points in the box, and a way to evaluate such points, or only those `wanted`."""
    landscape = _landscape(replace(function, minimum=None, minimizer=None), m)
    instances = Instances(function, landscape, 0, np.arange(_RUNS, dtype=np.uint64))
    everywhere = np.ones((_RUNS, 1, 1), bool)
    x = np.random.default_rng(0).uniform(*landscape.ends, (_RUNS, _POINTS, landscape.free))

    def evaluate(x: Array, gradient: bool = False, wanted: Mask = everywhere) -> tuple[Array, Any]:
        evaluation = instances.evaluate(x, gradient, wanted)
        return evaluation.true, evaluation.gradients

    return x, evaluate


def _values(function: Function, m: int) -> str | None:
    x, evaluate = _sample(function, m)
    values, _ = evaluate(x, function.has_gradient)
    return None if np.isfinite(values).any() else f"no finite value at {values.size} random points"


def _values_apart(function: Function, m: int) -> str | None:
    x, evaluate = _sample(function, m)
    gradient = function.has_gradient
    together = np.dstack(evaluate(x, gradient)[: 1 + gradient])[:, 0]
    for k, only in enumerate(np.eye(_RUNS, dtype=bool)[:, :, None, None]):
        alone = np.dstack(evaluate(x[:, :1], gradient, only)[: 1 + gradient])[k, 0]
        if not np.array_equal(alone, together[k], equal_nan=True):
            return (
                f"a point alone differs by {np.abs(alone - together[k]).max():.3g} from the same "
                "point among others. Look for a reduction without axis=-1, randomness or kept "
                "state; a tiny difference comes from @, which np.vecdot or np.matvec avoids"
            )
    return None


def _gradient(function: Function, m: int) -> str | None:
    x, evaluate = _sample(function, m)
    values, stated = evaluate(x, True)
    # A true gradient matches central differences at one step or another, except beside a kink.
    errors = []
    for step in np.ptp(x) * np.array([1e-4, 1e-6, 1e-8]):
        moves = step * np.eye(x.shape[2])
        slopes = np.dstack([evaluate(x + d)[0] - evaluate(x - d)[0] for d in moves]) / (2 * step)
        size = np.abs(slopes).max(axis=2) + np.abs(stated).max(axis=2) + 1e-300
        errors.append(np.abs(slopes - stated).max(axis=2) / size)
    error = np.fmin.reduce(errors)[np.isfinite(values[:, :, 0])]
    if (wrong := np.count_nonzero(~(error < 1e-4))) > 0.02 * error.size:
        return f"it differs from central differences at {wrong} of {error.size} points"
    return None


def _optimum(function: Function, m: int) -> str | None:
    (x, evaluate), landscape = _sample(function, m), _landscape(function, m)
    minimum, slack = landscape.minimum, landscape.slack or 0
    if landscape.minimizer is not None:
        centre = Box(landscape).inward(landscape.minimizer)
        there = evaluate(centre + 0 * x)[0][0, 0, 0]
        minimum = there if minimum is None else minimum
        if not abs(there - minimum) <= slack:
            return f"the value at the minimizer is {there:.10g}, but the minimum is {minimum:.10g}"
        x = np.hstack([x, centre + 0.02 * (x - np.mean(landscape.ends))])
    assert minimum is not None
    lowest = np.nanmin(evaluate(x)[0])
    if lowest < minimum - slack:
        return f"the function reaches {lowest:.10g}, below its minimum of {minimum:.10g}"
    return None


def _trials(method: type[Algorithm], m: int, **settings: Any) -> list[Cell]:
    # N and m differ from each other and from the batch, so that a wrong axis cannot pass by luck.
    N = 10 if m != 10 else 12
    return _cells(method=method.name, function="rastrigin", m=m, N=N, steps=30, **settings)


def _runs(method: type[Algorithm], m: int) -> str | None:
    metrics = run([Job(_trials(method, m)[0], 0, 3)])[0].metrics
    return "every run diverged on rastrigin" if metrics["diverged"].all() else None


def _costs(method: type[Algorithm], m: int) -> str | None:
    (cell,) = _trials(method, m)
    metrics = run([Job(cell, 0, 3)])[0].metrics
    if metrics["gradients"].any() != method.uses_gradient:
        return f"set uses_gradient = {not method.uses_gradient}, as that is what it does"
    spent = (metrics["evaluations"] + metrics["gradients"])[metrics["steps"] == cell.steps]
    if (spent < cost.Sizes(cell).evaluations).any():
        return (
            f"a step takes {spent.min() / cell.steps:.3g} evaluations at N = {cell.N}, fewer than "
            "its step_cost says, so it would leave part of a budget unspent"
        )
    return None


def _repeats(method: type[Algorithm], m: int) -> str | None:
    job = Job(_trials(method, m)[0], 0, 2)
    if not _same(run([job])[0], run([job])[0]):
        source = "noise" if issubclass(method, Method) else "rng"
        return f"the same run gave two results; draw all randomness from `{source}`"
    return None


def _runs_apart(method: type[Algorithm], m: int) -> str | None:
    (usual,) = _trials(method, m)
    others = {
        name: [value, max(0.9 * value, parameter.least)]
        for name, parameter in method.parameters().items()
        if isinstance(parameter, Number)
        and isinstance(value := usual.params[name], float)
        and parameter.above < 0.9 * value <= parameter.most
    }
    # Runs that stop early leave the batch, which upsets a method that keeps arrays on itself.
    gap = float(np.median(run([Job(usual, 0, _RUNS)])[0].metrics["best_value"].clip(0, 1e300)))
    batches = [[usual], _trials(method, m, stop={"gap": 2 * gap})]
    batches += [_trials(method, m, grid={name: values}) for name, values in others.items()]
    for cells in batches:
        if fault := dependence(cells[0], cells[-1]):
            return fault
        for cell, together in zip(cells, run([Job(c, 0, _RUNS) for c in cells]), strict=True):
            for k in (0, 11, _RUNS - 1):
                if not _same(run([Job(cell, k, 1)])[0], together.part(slice(k, k + 1), k)):
                    return (
                        "a run alone differs from the same run in a batch. Look for @ or einsum, a "
                        "reduction over the first axis, or an array kept outside the state"
                    )
    return None


def _same(a: Runs, b: Runs) -> bool:
    return np.array_equal(a.trajectory, b.trajectory, equal_nan=True) and np.array_equal(
        a.final_x, b.final_x, equal_nan=True
    )
