"""One run in the caller's process, with a result in SciPy's style."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from optsweep import catalogue
from optsweep.cell import Cell, Job
from optsweep.engine.landscape import minimizer_of
from optsweep.engine.run import run
from optsweep.errors import SpecError
from optsweep.functions.base import Function
from optsweep.functions.boxed import Boxed, read_bounds
from optsweep.methods.base import Algorithm, Method
from optsweep.plugins.declarations import declared, letters
from optsweep.runs import Runs
from optsweep.spec.model import FunctionChoice, Spec, Success
from optsweep.spec.plan import plan
from optsweep.statistics.tally import succeeded

_SETTINGS = {"m", "N", "steps", "budget", "seed", "start", "stop", "success"}
_OF_THE_FUNCTION = FunctionChoice.model_fields.keys() - {"name", "expression", "label"}
_ONE_RUN = "minimize makes one run; for more, submit a sweep"


def minimize(
    function: str | dict[str, Any] | Function | Callable[..., Any],
    method: str | type[Algorithm] | None = None,
    *,
    bounds: Any = None,
    x0: ArrayLike | None = None,
    jac: Callable[..., Any] | bool | str | None = None,
    args: Any = (),
    vectorized: bool = False,
    **settings: Any,
) -> OptimizeResult:
    """Minimize a function by one run: run 0 of the sweep that has the same settings.

    >>> minimize("ackley", "cbo", m=4, N=100, sigma=3).success
    True
    >>> minimize(lambda x: abs(x - 1).sum(), bounds=[(-5, 5), (0, 2)], budget=2000).x.round(3)
    array([1., 1.])

    Args:
        function: a name from the catalogue, a function as a spec gives it, an expression (which
            needs `bounds`), a declared function, or a callable `function(x, *args)`.
        method: a name or a class. By default `sa_peds_auto`, or without a gradient `cma_es`.
        bounds: the box, `(low, high)`. A callable may have a pair for each coordinate, or SciPy's
            `Bounds`, and is never called outside them.
        x0: where to start; by default at random in the box.
        jac: a callable's gradient, True if it returns (value, gradient), or "3-point" for
            central differences.
        args: further arguments for a callable and its gradient.
        vectorized: whether a callable takes many points at once, (points, m).
        settings: the spec's `m`, `N`, `steps`, `budget`, `seed`, `start`, `stop` and `success`; the
            function's `shift`, `rotate`, `params`, `minimum`, `minimizer` and
            `finite_differences`; and the method's parameters.

    Returns:
        `x` and `fun` where the run ended; `nit`, `nfev` and `njev`; `success`, `status` and
        `message`; the `params` used; and the `minimizer` of this run's instance, if known.
    """
    settings = {key: _plain(value) for key, value in settings.items() if value is not None}
    if not (jac is None or callable(jac) or jac in (True, False, "3-point")):
        raise SpecError.at(("jac",), "expected a callable, True, or '3-point'")
    if jac == "3-point":
        settings["finite_differences"], jac = True, None
    point = None if x0 is None else _read_point(x0, settings)

    box = None
    if callable(function) and not isinstance(function, Function):
        low, high = read_bounds(bounds, settings)
        box = Boxed(function, jac, args if isinstance(args, tuple) else (args,), low, high)
        function, point = box.declared(vectorized, settings), box.inward("x0", point)
    elif jac or args or vectorized:
        raise SpecError.at((), "jac, args and vectorized go with a plain callable")
    elif bounds is not None:
        settings["bounds"] = _one_pair(*read_bounds(bounds, settings))
    if point is not None:
        settings["start"] = {"point": point}

    with catalogue.including(function, method):
        cell, success = _cell(function, method, settings)
        kind = catalogue.method_of(cell)
        if point is not None and issubclass(kind, Method) and kind.population and cell.N != 1:
            raise SpecError.at(("x0",), f"{cell.method} needs its particles apart; leave this out")
        result = _result(cell, run([Job(cell, 0, 1)])[0], success)
    if box:
        result.x = box.outward(result.x)
        result.minimizer = None if result.minimizer is None else box.outward(result.minimizer)
    return result


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _read_point(x0: ArrayLike, settings: dict[str, Any]) -> Any:
    if "start" in settings:
        raise SpecError.at(("x0",), "give either this or start")
    point = np.atleast_1d(x0).tolist()
    settings.setdefault("m", len(point))
    return point if np.ndim(x0) else point[0]


def _one_pair(low: np.ndarray, high: np.ndarray) -> list[float]:
    if np.ptp(low) or np.ptp(high):
        raise SpecError.at(("bounds",), "only a callable may have a range for each coordinate")
    return [float(low[0]), float(high[0])]


def _cell(function: Any, method: Any, settings: dict[str, Any]) -> tuple[Cell, Success | None]:
    """Plan the run. Return it with the criterion that judges it, if the function supports one."""
    if not (method is None or isinstance(method, str) or declared(method)):
        raise SpecError.at(("method",), "expected a name, or a class that has a `name`")
    if unwanted := settings.keys() & {"runs", "grid", "record"}:
        raise SpecError.at((min(unwanted),), _ONE_RUN)
    if isinstance(function, Function):
        function = {"name": function.name}
    elif not isinstance(function, dict):
        function = {"name" if re.fullmatch(r"[\w -]+", str(function)) else "expression": function}
    function = _plain(function) | {key: settings[key] for key in _OF_THE_FUNCTION & set(settings)}
    grid = {key: [settings[key]] for key in settings if key not in _SETTINGS | _OF_THE_FUNCTION}
    spec = Spec.check(
        {
            "method": {"name": getattr(method, "name", method) or _default(function), "grid": grid},
            "function": function,
            "runs": 1,
            "success": {"value": 0},
            "record": {"points": 2},  # Recording calls the function, which may be dear.
        }
        | {key: settings[key] for key in _SETTINGS & set(settings)}
    )
    entries = plan(spec).entries
    if len(entries) > 1:
        raise SpecError.at((), _ONE_RUN)
    cell = entries[0].cell
    if "success" in settings:
        return cell, spec.success
    return cell, None if cell.landscape.minimizer is None else Spec.model_fields["success"].default


def _default(function: dict[str, Any]) -> str:
    blind = {
        letters(name) for name, known in catalogue.functions().items() if not known.has_gradient
    }
    lacking = letters(str(function.get("name"))) in blind and not function.get("finite_differences")
    return "cma_es" if lacking else "sa_peds_auto"


def _result(cell: Cell, runs: Runs, success: Success | None) -> OptimizeResult:
    metrics = runs.metrics[0]
    if metrics["diverged"]:
        status, message = 2, "The run diverged."
    elif success is None:
        status, message = 0, "The run ended. No minimizer is known to judge it by."
    else:
        status = int(not succeeded(runs.metrics, success, cell.landscape)[0])
        ((key, limit),) = success.model_dump(exclude_none=True).items()
        message = f"The run ended with its {key} {'above' if status else 'at most'} {limit:g}."
    return OptimizeResult(
        x=runs.final_x[0].copy(),
        fun=float(metrics["final_value"]),
        success=status == 0,
        status=status,
        message=message,
        nit=int(metrics["steps"]),
        nfev=int(metrics["evaluations"]),
        njev=int(metrics["gradients"]),
        method=cell.method,
        params=dict(cell.params),
        minimizer=minimizer_of(cell.landscape, cell.seed, 0),
    )
