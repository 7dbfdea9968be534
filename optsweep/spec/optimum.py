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

#: Stated figures may be rounded: values by this share, coordinates by this share of the box.
_ROUNDING = 5e-3


def checked_minimum(
    place: Place, function: Formula, m: int, minimum: float | None, minimizer: Vector | None
) -> float | None:
    """Return the minimum, to full precision if it was rounded or left to the minimizer."""
    if minimum is None and minimizer is None:
        return None
    formula = Interpreter(function.graph)
    low, high = function.bounds

    if minimizer is not None:
        place, stated = (*place, "minimizer"), np.full(m, minimizer)
        if not low <= stated.min() <= stated.max() <= high:
            raise SpecError.at(place, "this lies outside the bounds")
        if not np.isfinite(formula(stated[None])[0]).all():
            raise SpecError.at(place, "the formula has no finite value there")
        point, value = _descend(formula, stated, function.bounds)
        if np.abs(point - stated).max() > _ROUNDING * (high - low):
            raise _lower(place, point, value)
        if minimum is not None and abs(value - minimum) > _slack(minimum):
            raise SpecError.at(
                (*place[:-1], "minimum"),
                f"at m = {m} the formula is {value:.8g} at the minimizer, not {minimum:g}; "
                "leave the minimum out to have it worked out",
            )
        minimum = value if minimum is None or abs(value - minimum) > 1e-10 else minimum
    else:
        place = (*place, "minimum")
    assert minimum is not None

    count = max(4, 10_000 // m)
    diagonal = np.linspace(low, high, count)[:, None].repeat(m, axis=1)
    probes = np.vstack([diagonal, np.random.default_rng(0).uniform(low, high, (count, m))])
    best = probes[np.argmin(np.nan_to_num(formula(probes)[0], nan=np.inf))]
    point, value = _descend(formula, best, function.bounds)
    if value < minimum - _slack(minimum):
        raise _lower(place, point, value)
    return value if value < minimum - 1e-10 else minimum


def _slack(value: float) -> float:
    return _ROUNDING * max(abs(value), 0.01)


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


def _lower(place: Place, point: Array, value: float) -> SpecError:
    shown = ", ".join(f"{coordinate:.6g}" for coordinate in point[:4]) + ", …" * (len(point) > 4)
    return SpecError.at(
        place,
        f"the formula contradicts this: at m = {len(point)} it falls to {value:.8g} at ({shown})",
    )
