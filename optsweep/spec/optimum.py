"""Check an expression's stated optimum against its formula.

A wrong optimum would make every success rate wrong. No search can prove one right, but a local
descent and a sample of the box catch slips such as a wrong sign or a forgotten factor of m.
"""

import numpy as np

from optsweep.arrays import Array
from optsweep.cell import Vector
from optsweep.errors import Place, SpecError
from optsweep.formula.interpret import Interpreter
from optsweep.functions.formula import Formula
from optsweep.spec.model import FunctionChoice

#: Stated figures may be rounded: a value by this share, and a coordinate by this share of the box,
#: but never by more than a tenth of the usual radius of success.
_ROUNDING, _FURTHEST = 5e-3, 0.05


def checked_optimum(
    place: Place, function: Formula, choice: FunctionChoice, m: int
) -> tuple[float | None, Vector | None]:
    """Return the minimum and the minimizer, to full precision where they were rounded."""
    minimum, minimizer = choice.minimum, choice.minimizer
    if minimum is None and minimizer is None:
        return None, None
    formula = Interpreter(function.graph)
    low, high = function.bounds
    if minimizer is None:
        assert minimum is not None
        point, value = _search(formula, m, _region(choice, low, high))
        if value < minimum - _slack(minimum):
            raise _lower((*place, "minimum"), point, value, function.bounds)
        return value if _below(value, minimum) else minimum, None

    stated, near = np.full(m, minimizer), min(_ROUNDING * (high - low), _FURTHEST)
    if not low <= stated.min() <= stated.max() <= high:
        raise SpecError.at((*place, "minimizer"), "this lies outside the bounds")
    if not np.isfinite(there := formula(stated[None])[0][0]):
        raise SpecError.at((*place, "minimizer"), "the formula has no finite value there")
    point, value = _descend(formula, stated, function.bounds)
    if _below((rival := _search(formula, m, _region(choice, low, high)))[1], value):
        point, value = rival
    if _below(value, there):
        if np.abs(point - stated).max() > near:
            raise _lower((*place, "minimizer"), point, value, function.bounds)
        minimizer = float(point[0]) if np.ptp(point) < 1e-9 else point.tolist()
    if minimum is not None and abs(value - minimum) > _slack(minimum):
        raise SpecError.at(
            (*place, "minimum"),
            f"at m = {m} the formula is {value:.8g} at the minimizer, not {minimum:g}; "
            "leave the minimum out to have it worked out",
        )
    exact = minimum is not None and not (_below(value, minimum) or _below(minimum, value))
    return minimum if exact else value, minimizer


def _below(value: float, other: float) -> bool:
    """Lower by more than the rounding of a formula's arithmetic."""
    return value < other - 1e-11 * max(abs(other), 1)


def _slack(value: float) -> float:
    return _ROUNDING * max(abs(value), 0.01)


def _region(choice: FunctionChoice, low: float, high: float) -> tuple[float, float]:
    """The formula's own coordinates that a shift or a rotation brings into the box."""
    if choice.rotate or choice.shift == "random":
        return low - (high - low), high + (high - low)
    shift = np.asarray(0.0 if choice.shift in ("none", None) else choice.shift)
    return low - max(shift.max(), 0), high - min(shift.min(), 0)


def _search(formula: Interpreter, m: int, region: tuple[float, float]) -> tuple[Array, float]:
    """Descend from the lowest of some points on the diagonal and at random."""
    count = max(4, 10_000 // m)
    diagonal = np.linspace(*region, count)[:, None].repeat(m, axis=1)
    probes = np.vstack([diagonal, np.random.default_rng(0).uniform(*region, (count, m))])
    best = probes[np.argmin(np.nan_to_num(formula(probes)[0], nan=np.inf))]
    return _descend(formula, best, region)


def _descend(
    formula: Interpreter, start: Array, bounds: tuple[float, float]
) -> tuple[Array, float]:
    from scipy.optimize import Bounds, minimize

    # L-BFGS-B first tries a step of length 1, which in these units stays in the same valley.
    unit = 1e-4 * (bounds[1] - bounds[0])
    lowest = start, float(formula(start[None])[0][0])

    def objective(u: Array) -> tuple[float, Array]:
        nonlocal lowest
        values, gradients = formula(start + unit * u[None])
        if values[0] < lowest[1]:
            lowest = start + unit * u, float(values[0])
        return values[0], unit * gradients[0]

    box = Bounds((bounds[0] - start) / unit, (bounds[1] - start) / unit)
    options = {"maxfun": 200, "ftol": 1e-16, "gtol": 0}
    with np.errstate(all="ignore"):
        minimize(objective, np.zeros_like(start), jac=True, bounds=box, options=options)
    return lowest


def _lower(place: Place, point: Array, value: float, bounds: tuple[float, float]) -> SpecError:
    shown = ", ".join(f"{coordinate:.8g}" for coordinate in point[:4]) + ", …" * (len(point) > 4)
    cause = (
        f"the formula contradicts this: at m = {len(point)} it falls to {value:.8g} at ({shown})"
    )
    if not bounds[0] <= point.min() <= point.max() <= bounds[1]:
        cause += ", which the shift or rotation uncovers; clip x to the bounds"
    return SpecError.at(place, cause)
