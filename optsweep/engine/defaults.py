"""Give a method's parameters their values: those that were set, and defaults for the rest."""

from collections.abc import Mapping
from typing import Any

from optsweep import catalogue
from optsweep.core.cell import Cell, Landscape
from optsweep.core.errors import SpecError, blame
from optsweep.formula.parse import calculate, words
from optsweep.protocol.method import Algorithm
from optsweep.protocol.parameters import Choice, Number, Parameter


class Settling:
    """The parameters of the cells of one shape.

    Counts decide the cost of a step, and so the steps in a budget, on which numbers depend. So all
    but the numbers are settled at once, and those by `finish`.

    Attributes:
        known: the names that formulas may use so far.
        defaults: the parameters that have their default value, whether or not it was given.
    """

    def __init__(
        self, method: type[Algorithm], known: Mapping[str, float], given: Mapping[str, Any]
    ) -> None:
        self._method, self._names = method, list(method.parameters())
        self._numbers = {k: p for k, p in method.parameters().items() if isinstance(p, Number)}
        others = {k: p for k, p in method.parameters().items() if k not in self._numbers}
        self.known: dict[str, Any] = {**known, "N": given.get("N") or 1}
        self.defaults = _settle(others, self.known, _worked_out(others, self.known, given))
        self.params = {name: self.known[name] for name in others}

    def finish(self, cell: Cell, given: Mapping[str, Any]) -> Cell:
        """Give a cell of this shape its numbers, or raise a `ValueError` if they do not suit."""
        known = self.known | {"steps": cell.steps}
        defaults = self.defaults + _settle(
            self._numbers, known, _worked_out(self._numbers, known, given)
        )
        self._method.check(known)
        return cell.with_numbers({name: known[name] for name in self._names}, defaults)


def _worked_out(
    parameters: Mapping[str, Parameter[Any]], known: Mapping[str, Any], given: Mapping[str, Any]
) -> Mapping[str, Any]:
    """Replace the formulas that were given. They may use each other and defaults, in any order."""
    formulas = [
        k for k, p in parameters.items() if type(v := given.get(k)) is str and p.is_formula(v)
    ]
    if not formulas:
        return given
    values = {k: v for k, v in given.items() if k in parameters and k not in formulas} | {**known}

    def work_out(name: str, waiting: tuple[str, ...]) -> None:
        if name in waiting:
            raise ValueError(f"{name} depends on itself")
        parameter, text = parameters[name], str(given.get(name, parameters[name].default))
        for word in words(text) if parameter.is_formula(text) else ():
            if word in parameters and word not in values:
                work_out(word, (*waiting, name))
        if name in given:
            values[name] = parameter.read(f"{calculate(text, values):.15g}")
        else:
            values[name] = parameter.resolve(values)

    for name in formulas:
        with blame("grid", name):
            work_out(name, ())
    return {**given, **{name: values[name] for name in formulas}}


def _settle(
    parameters: Mapping[str, Parameter[Any]], known: dict[str, Any], given: Mapping[str, Any]
) -> tuple[str, ...]:
    """Add the parameters' values to what is known, and return those that are at their default."""
    defaults: tuple[str, ...] = ()
    for name, parameter in parameters.items():
        try:
            default = parameter.resolve(known)
        except ValueError as error:
            if name not in given:
                cause = f"its default, {parameter.default}, fails here, so set it: {error}"
                raise SpecError.at(("grid", name), cause) from None
            default = None
        value = known[name] = given.get(name, default)
        if value == default:
            defaults += (name,)
        if isinstance(parameter, Choice):
            for option in parameter.options:
                known.setdefault(option, option == value)
    return defaults


def is_users(landscape: Landscape) -> bool:
    built_in = catalogue.built_in().functions.get(landscape.name)
    return catalogue.function_of(landscape) is not built_in


def units_of(landscape: Landscape) -> dict[str, float]:
    """Return the units in which a user's function is about the size of the catalogue's.

    In them its box is ±1, and its spread is about that of Rastrigin's function.
    """
    if not is_users(landscape):
        return {"x_unit": 1, "f_unit": 1}
    low, high = landscape.ends
    f_unit = landscape.spread / (20 * landscape.free) if landscape.spread else 1
    return {"x_unit": (high - low) / 2, "f_unit": f_unit}


def facts(landscape: Landscape) -> dict[str, float]:
    """What a method's formulas may know of a landscape. A user's curvature is only a guess."""
    (low, high), function = landscape.ends, catalogue.function_of(landscape)
    return {
        "width": high - low,
        **units_of(landscape),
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
    return settling.finish(cell, cell.params)
