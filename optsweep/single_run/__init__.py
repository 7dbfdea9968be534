"""One run in the caller's process, with a result in SciPy's style."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from optsweep import catalogue
from optsweep.core.cell import Cell, Job
from optsweep.core.errors import SpecError
from optsweep.core.values import plain
from optsweep.engine.convergence import Trail
from optsweep.engine.independence import refuse_dependence
from optsweep.engine.instances import minimizer_of
from optsweep.engine.run import run_alike
from optsweep.protocol.function import Function
from optsweep.protocol.method import Algorithm, Method
from optsweep.runs import Runs
from optsweep.single_run.arguments import bounds_of, function_of, point_of
from optsweep.single_run.cell import plan_run
from optsweep.single_run.verdict import by_convergence, by_criterion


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
    settings = {key: plain(value) for key, value in settings.items() if value is not None}
    if not (jac is None or callable(jac) or jac in (True, False, "3-point")):
        raise SpecError.at(("jac",), "expected a callable, True, or '3-point'")
    if jac == "3-point":
        settings["finite_differences"] = True
        jac = None
    point = None if x0 is None else point_of(x0, settings)

    if bounds is not None:
        settings["bounds"] = bounds_of(bounds, settings)
    if callable(function) and not isinstance(function, Function):
        args = args if isinstance(args, tuple) else (args,)
        function = function_of(function, jac, args, vectorized, settings)
    elif jac or args or vectorized:
        raise SpecError.at((), "jac, args and vectorized go with a plain callable")
    if point is not None:
        settings["start"] = {"point": point}

    with catalogue.including(function, method):
        cell, criterion = plan_run(function, method, settings)
        kind = catalogue.method_of(cell)
        if point is not None and issubclass(kind, Method) and kind.population and cell.N != 1:
            raise SpecError.at(("x0",), f"{cell.method} needs its particles apart; leave this out")
        refuse_dependence([cell])
        if criterion is None:
            trail = Trail()
            runs = trail.run(cell, catalogue.function_of(cell.landscape))
            status, message = by_convergence(cell, runs, trail)
        else:
            (runs,) = run_alike([Job(cell, 0, 1)], catalogue.function_of(cell.landscape))
            status, message = by_criterion(cell, runs, criterion)
        if "gap" in settings.get("stop", ()) and cell.stop_gap is None:
            message += " Its stop gap was not used, since no method can see a gap through noise."
        return _result(cell, runs, status, message)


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
