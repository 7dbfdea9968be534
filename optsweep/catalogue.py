"""The methods and functions that a spec can name, found from their declarations."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import BaseModel

from optsweep.cell import Landscape, Value, Vector
from optsweep.errors import unknown
from optsweep.functions.base import Function
from optsweep.functions.formula import Formula, expression
from optsweep.methods.base import Algorithm
from optsweep.parameters import Choice
from optsweep.provenance import source_digest


class ParameterInfo(BaseModel):
    name: str
    kind: str
    meaning: str
    default: Value
    options: list[str] | None


class MethodInfo(BaseModel):
    name: str
    summary: str
    description: str
    uses_N: bool
    uses_gradient: bool
    parameters: list[ParameterInfo]


class FunctionInfo(BaseModel):
    name: str
    summary: str
    formula: str | None
    bounds: tuple[float, float]
    minimum: float | str | None
    minimizer: Vector | None
    params: dict[str, Vector]
    shift: str
    dimensions: tuple[int, int]
    has_gradient: bool


def _members(package: str) -> Iterator[Any]:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        yield from vars(importlib.import_module(f"{package}.{module.name}")).values()


@cache
def methods() -> dict[str, type[Algorithm]]:
    classes = (member for member in _members("optsweep.methods") if isinstance(member, type))
    found = {cls.name: cls for cls in classes if issubclass(cls, Algorithm) and "name" in vars(cls)}
    return dict(sorted(found.items()))


@cache
def functions() -> dict[str, Function]:
    found = {
        part.name: part for part in _members("optsweep.functions") if isinstance(part, Function)
    }
    return dict(sorted(found.items()))


def canonical(kind: str, name: str, known: dict[str, Any]) -> str:
    """Find a name whatever its case and its dashes, underscores and spaces."""

    def letters(text: str) -> str:
        return text.lower().translate(str.maketrans("", "", "-_ "))

    for candidate in known:
        if letters(candidate) == letters(name):
            return candidate
    raise ValueError(unknown(kind, name, known))


def function_of(landscape: Landscape) -> Function:
    if landscape.expression is not None:
        return expression(landscape.expression, landscape.bounds)
    return functions()[canonical("function", landscape.name, functions())]


@cache
def version_of(method: type[Algorithm]) -> str:
    """Changes whenever the file of the method, or of one that it extends, does."""
    own = [base for base in method.__mro__[:-1] if base.__module__ != Algorithm.__module__]
    return source_digest(*map(inspect.getfile, own))


def describe_methods() -> list[MethodInfo]:
    return [_describe(method) for method in methods().values()]


def _describe(method: type[Algorithm]) -> MethodInfo:
    summary, _, description = inspect.cleandoc(method.__doc__ or "").partition("\n\n")
    parameters = [
        ParameterInfo(
            name=name,
            kind=parameter.kind,
            meaning=parameter.meaning,
            default=parameter.default,
            options=list(parameter.options) if isinstance(parameter, Choice) else None,
        )
        for name, parameter in method.parameters().items()
    ]
    return MethodInfo(
        name=method.name,
        summary=summary,
        description=description,
        uses_N=method.uses_N,
        uses_gradient=method.uses_gradient,
        parameters=parameters,
    )


def describe_functions() -> list[FunctionInfo]:
    return [
        FunctionInfo(
            formula=" ".join(function.formula.split()) if isinstance(function, Formula) else None,
            **{
                key: getattr(function, key)
                for key in FunctionInfo.model_fields.keys() - {"formula"}
            },
        )
        for function in functions().values()
    ]
