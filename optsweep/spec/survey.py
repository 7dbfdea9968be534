"""Look at a user's function before it is swept: its scale, its stated optimum, and its data."""

import math
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from optsweep.catalogue import data, registry
from optsweep.catalogue.evidence import PROBES, alike
from optsweep.core.arrays import Array
from optsweep.core.box import Box, spread_of
from optsweep.core.cell import Landscape
from optsweep.core.errors import Place, SpecError
from optsweep.functions.formula import Formula
from optsweep.protocol.function import Function
from optsweep.spec.basin import default_limits
from optsweep.spec.optimum import ROUNDING, checked_optimum


def surveyed(place: Place, function: Function, landscape: Landscape, identify: bool) -> Landscape:
    """Add what a sample of the box tells. To `identify` a plug-in takes more calls."""
    points = Box(landscape).sample()
    values = _values(function, landscape, points)
    found: dict[str, Any] = {"minimum": landscape.minimum}
    if landscape.expression is not None and isinstance(function, Formula):
        found = checked_optimum(place, function, landscape, spread_of(values, None) or 1.0)
    elif function.success is None:
        found = _stated_optimum(place, function, landscape)
    spread = spread_of(values, found["minimum"])
    if function.success is None and found["minimum"] is not None:
        # A minimum that is a multiple of m has m times the error.
        rounding = min(
            landscape.m * _last_digit(found["minimum"]), ROUNDING * abs(found["minimum"])
        )
        found["slack"] = found.get("slack", 0) + rounding

    if identify and landscape.from_plugin:
        if not alike(values, _values(function, landscape, points)):
            raise SpecError.at(
                place,
                f"{function.name} gives different values at the same point, so a lucky draw would "
                "pass for a success. Declare it with @optsweep.function(noisy=True), draw from its "
                "argument rng, and return the true value when that is None",
            )
        found["probes"] = [
            float(f"{v:.12g}") if math.isfinite(v) else None for v in values[:PROBES]
        ]
        found["data"] = data.read_by(
            registry.modules_of("function", function.name, function.version)
        )
    landscape = landscape.replace(**found, spread=spread)
    if function.success:
        return landscape
    return landscape.replace(
        **default_limits(landscape, values, partial(_values, function, landscape))
    )


@np.errstate(all="ignore")
def _values(function: Function, landscape: Landscape, points: Array) -> Array:
    """NaN where the code raises. A run that comes to such a point reports it."""
    with suppress(Exception, SystemExit):
        return function.values(landscape, points)
    if len(points) == 1:
        return np.full(1, np.nan)
    return np.concatenate([_values(function, landscape, point[None]) for point in points])


def _stated_optimum(place: Place, function: Function, landscape: Landscape) -> dict[str, Any]:
    """Hold the minimum against the value at the minimizer. Calls may be too expensive for more."""
    minimum = landscape.minimum
    if landscape.minimizer is None:
        return {"minimum": minimum}
    box, point = Box(landscape), np.full(landscape.m, landscape.minimizer)
    error = np.minimum([_last_digit(each) for each in point], ROUNDING * np.abs(point))
    around = np.stack([point, point - error, point + error])
    around = around.clip(box.low, box.high) if landscape.confined else around
    there, *beside = _values(function, landscape, around)
    if not math.isfinite(there):
        return {"minimum": minimum}
    slack = float(np.nan_to_num(np.subtract(beside, there), posinf=0).max(initial=0))
    if minimum is None:
        return {"minimum": float(f"{there:.15g}"), "slack": slack}
    typical = _values(function, landscape, box.sample()[:1])[0] if there > minimum else there
    if there - minimum > slack + ROUNDING * abs(minimum) + 1e-6 * abs(typical - minimum):
        raise SpecError.at(
            place,
            f"at m = {landscape.m} {function.name} is {there:.8g} at its minimizer, but its "
            f"minimum is given as {minimum:.8g}",
        )
    return {"minimum": minimum}


def _last_digit(number: float) -> float:
    """The size of one in the last digit of a number as it was typed."""
    return 10.0 ** int(Decimal(f"{number:.12g}").normalize().as_tuple().exponent)
