"""One run in the caller's process, with a result in SciPy's style."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from optsweep import catalogue
from optsweep.catalogue.declarations import declared, letters
from optsweep.core.cell import Bounds, Cell, Job
from optsweep.core.criterion import Criterion
from optsweep.core.errors import SpecError, blame
from optsweep.core.values import read_bounds
from optsweep.engine.convergence import Trail, why_unconverged
from optsweep.engine.independence import refuse_dependence
from optsweep.engine.instances import minimizer_of
from optsweep.engine.run import run_alike
from optsweep.planning.criteria import default_criterion
from optsweep.planning.plan import plan
from optsweep.protocol import python_function
from optsweep.protocol.function import Function
from optsweep.protocol.method import Algorithm, Method
from optsweep.runs import Runs
from optsweep.spec.model import FunctionChoice, Spec
from optsweep.statistics.tally import contradicts, succeeded, tally

#: With a gradient and without: the leaders of the atlas.
DEFAULT_METHODS = ("sa_peds_auto", "cma_es")

_SETTINGS = {"m", "N", "steps", "budget", "gradient_weight", "seed", "start", "stop", "success"}
_OF_THE_FUNCTION = FunctionChoice.model_fields.keys() - {"name", "expression", "label", "m"}
_DIVERGED = 2, "The run diverged."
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
        bounds: `(low, high)`, such a pair for each coordinate, or SciPy's `Bounds`. An expression
            or a callable is never evaluated outside them.
        x0: where to start; by default at random in the box.
        jac: a callable's gradient, True if it returns (value, gradient), or "3-point" for
            central differences.
        args: further arguments for a callable and its gradient.
        vectorized: whether a callable takes many points at once, (points, m).
        settings: the spec's `m`, `N`, `steps`, `budget`, `gradient_weight`, `seed`, `start`, `stop`
            and `success`; the function's `shift`, `rotate`, `params`, `minimum`, `minimizer`,
            `confined`, `noise` and `finite_differences`; and the method's parameters.

    Returns:
        `x` and `fun` where the run ended; `nit`, `nfev` and `njev`; `success`, `status` and
        `message`; the `params` used; and the `minimizer` of this run's instance, if known. With
        no known optimum and no `success`, a run succeeds only if it converged to a local minimum.
    """
    settings = {key: _plain(value) for key, value in settings.items() if value is not None}
    if not (jac is None or callable(jac) or jac in (True, False, "3-point")):
        raise SpecError.at(("jac",), "expected a callable, True, or '3-point'")
    if jac == "3-point":
        settings["finite_differences"], jac = True, None
    point = None if x0 is None else _read_point(x0, settings)

    if bounds is not None:
        settings["bounds"] = _read_bounds(bounds, settings)
    if callable(function) and not isinstance(function, Function):
        args = args if isinstance(args, tuple) else (args,)
        function = _declared(function, jac, args, vectorized, settings)
    elif jac or args or vectorized:
        raise SpecError.at((), "jac, args and vectorized go with a plain callable")
    if point is not None:
        settings["start"] = {"point": point}

    with catalogue.including(function, method):
        cell, criterion = _cell(function, method, settings)
        kind = catalogue.method_of(cell)
        if point is not None and issubclass(kind, Method) and kind.population and cell.N != 1:
            raise SpecError.at(("x0",), f"{cell.method} needs its particles apart; leave this out")
        refuse_dependence([cell])
        if criterion is None:
            trail = Trail()
            runs = trail.run(cell, catalogue.function_of(cell.landscape))
            status, message = _by_convergence(cell, runs, trail)
        else:
            (runs,) = run_alike([Job(cell, 0, 1)], catalogue.function_of(cell.landscape))
            status, message = _by_criterion(cell, runs, criterion)
        if "gap" in settings.get("stop", ()) and cell.stop_gap is None:
            message += " Its stop gap was not used, since no method can see a gap through noise."
        return _result(cell, runs, status, message)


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


def _read_bounds(bounds: Any, settings: dict[str, Any]) -> Bounds:
    """If there is a pair for each coordinate, that sets `m`."""
    if hasattr(bounds, "lb"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
        if len(bounds) == 1 and "m" in settings:  # SciPy makes an array of one number too.
            bounds = bounds[0]
    with blame("bounds"):
        box = read_bounds(_plain(bounds))
        if isinstance(box, list) and settings.setdefault("m", len(box)) != len(box):
            raise ValueError(f"this has {len(box)} pairs, but m is {settings['m']}")
    return box


def _declared(
    value: Callable[..., Any], jac: Any, args: Any, vectorized: bool, settings: dict[str, Any]
) -> Function:
    """Declare a callable. This takes its bounds and its optimum out of the settings."""
    with blame("bounds"):
        declare = python_function.function(
            name="callable",
            bounds=settings.pop("bounds", None),
            gradient=(lambda x: jac(x, *args)) if callable(jac) else bool(jac),
            vectorized=vectorized,
            minimum=settings.pop("minimum", None),
            minimizer=settings.pop("minimizer", None),
        )
    return declare(lambda x: value(x, *args))


def _cell(function: Any, method: Any, settings: dict[str, Any]) -> tuple[Cell, Criterion | None]:
    """Plan the run. Return it with the criterion that judges it, if the function supports one."""
    if not (method is None or isinstance(method, str) or declared(method)):
        raise SpecError.at(("method",), "expected a name, or a class that has a `name`")
    if unwanted := settings.keys() & {
        "runs",
        "grid",
        "record",
        "tune",
        "threshold",
        "sample",
        "zip",
    }:
        raise SpecError.at((min(unwanted),), _ONE_RUN)
    if isinstance(function, Function):
        function = {"name": function.name}
    elif not isinstance(function, dict):
        named = re.fullmatch(r"[\w -]+", str(function)) and not re.search(r"\bx\b", str(function))
        function = {"name" if named else "expression": function}
    function = _plain(function) | {key: settings[key] for key in _OF_THE_FUNCTION & set(settings)}
    grid = {key: [settings[key]] for key in settings if key not in _SETTINGS | _OF_THE_FUNCTION}
    spec = Spec.check(
        {
            "method": {"name": getattr(method, "name", method) or _default(function), "grid": grid},
            "function": function,
            "runs": 1,
            "success": {"value": 0},
            "record": {"points": 2},  # Recording calls the function, which may be expensive.
        }
        | {key: settings[key] for key in _SETTINGS & set(settings)}
    )
    entries = plan(spec, identify=False).entries
    if len(entries) > 1:
        raise SpecError.at((), _ONE_RUN)
    cell, criterion = entries[0].cell, entries[0].criterion
    if criterion.relative:
        cause = "a gap needs a known minimum, since one run is its own best; or give a value"
        raise SpecError.at(("success",), cause)
    if "success" in settings:
        return cell, criterion
    return cell, catalogue.function_of(cell.landscape).success or default_criterion(cell.landscape)


def _default(function: dict[str, Any]) -> str:
    blind = {
        letters(name) for name, known in catalogue.functions().items() if not known.has_gradient
    }
    lacking = letters(str(function.get("name"))) in blind and not function.get("finite_differences")
    return DEFAULT_METHODS[lacking]


def _by_criterion(cell: Cell, runs: Runs, criterion: Criterion) -> tuple[int, str]:
    if runs.metrics["diverged"][0]:
        return _DIVERGED
    lowest = tally(runs, criterion, cell).lowest
    if criterion.value is None and contradicts(lowest, criterion, cell):
        return 3, f"The stated minimum is wrong: the run reached {lowest:.10g}."
    if succeeded(runs.metrics, criterion, cell.landscape)[0]:
        return 0, f"The run met its criterion: {criterion.text}."
    return 1, f"The run missed its criterion: {criterion.text}."


def _by_convergence(cell: Cell, runs: Runs, trail: Trail) -> tuple[int, str]:
    metrics = runs.metrics[0]
    if metrics["diverged"]:
        return _DIVERGED
    if _came_to_rest(cell, metrics):
        return 0, f"The run converged: its last step was shorter than {cell.stop_move:g}."
    reason = why_unconverged(cell, runs.final_x[0], float(metrics["final_value"]), trail)
    if reason:
        return 1, f"The run did not converge: {reason}."
    return 0, "The run converged to a local minimum. A lower one may lie elsewhere."


def _came_to_rest(cell: Cell, metrics: np.void) -> bool:
    """Whether `stop: {move}` ended the run, while it had steps and a budget to go on with."""
    steps = int(metrics["steps"])
    if cell.stop_move is None or not 0 < steps < cell.steps:
        return False
    spent = metrics["evaluations"] + cell.gradient_weight * metrics["gradients"]
    return cell.budget is None or spent + spent / steps <= cell.budget


def _result(cell: Cell, runs: Runs, status: int, message: str) -> OptimizeResult:
    metrics = runs.metrics[0]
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
