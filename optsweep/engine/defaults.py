"""Give a method's parameters their values: those that were set, and defaults for the rest."""

from collections.abc import Mapping
from typing import Any

from optsweep import catalogue
from optsweep.core.cell import Cell, Landscape, Value
from optsweep.core.errors import SpecError
from optsweep.protocol.method import Algorithm
from optsweep.protocol.parameters import Choice, Number


class Settling:
    """The parameters of one cell.

    Counts decide the cost of a step, and so the steps in a budget, on which numbers depend. So all
    but the numbers are settled at once, and those by `finish`.

    Attributes:
        known: the names that formulas may use so far.
        defaults: the parameters that have their default value, whether or not it was given.
    """

    def __init__(
        self, method: type[Algorithm], known: Mapping[str, float], given: Mapping[str, Any]
    ) -> None:
        self._parameters, self._given = method.parameters(), given
        self.known: dict[str, Any] = {**known, "N": given.get("N") or 1}
        self.defaults: list[str] = []
        self._settle(numbers=False)

    def finish(self, steps: int) -> dict[str, Value]:
        self.known["steps"] = steps
        self._settle(numbers=True)
        return {name: self.known[name] for name in self._parameters}

    def _settle(self, numbers: bool) -> None:
        for name, parameter in self._parameters.items():
            if isinstance(parameter, Number) != numbers:
                continue
            try:
                default = parameter.resolve(self.known)
            except ValueError as error:
                if name not in self._given:
                    cause = f"its default, {parameter.default}, fails here, so set it: {error}"
                    raise SpecError.at(("grid", name), cause) from None
                default = None
            value = self.known[name] = self._given.get(name, default)
            if value == default:
                self.defaults.append(name)
            if isinstance(parameter, Choice):
                chosen = {option: option == value for option in parameter.options}
                self.known = chosen | self.known


def facts(landscape: Landscape) -> dict[str, float]:
    """What a method's formulas may know of a landscape."""
    (low, high), function = landscape.ends, catalogue.function_of(landscape)
    return {
        "width": high - low,
        "m": landscape.free,
        "curvature": function.curvature_in(landscape),
        "quadratic": function.hessian_in(landscape) is not None,
    }


def completed(cell: Cell) -> Cell:
    """Give a stored cell the defaults of the parameters that its method has gained since."""
    method = catalogue.method_of(cell)
    if cell.params.keys() == method.parameters().keys():
        return cell
    settling = Settling(method, facts(cell.landscape), cell.params | {"N": cell.N})
    return cell.replace(params=settling.finish(cell.steps), defaults=settling.defaults)
