"""Make a command's options out of the model of a query."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from pydantic import BaseModel

_SHORT = {"x": "-x", "y": "-y", "where": "-w", "index": "-i"}
_TYPES = {"array": list[str], "boolean": bool, "integer": int, "number": float}


Command = Callable[..., None]


def with_options(*models: type[BaseModel]) -> Callable[[Command], Command]:
    """Give a command an option for each key of these models. It takes those given as keywords."""
    keys: dict[str, Any] = {}
    for model in models:
        keys |= model.model_json_schema()["properties"]
    options = [_option(name, key) for name, key in reversed(keys.items())]

    def extend(command: Command) -> Command:
        def call(**values: Any) -> None:
            asked = {name: values.pop(name) for name in keys}
            given = {name: value for name, value in asked.items() if value not in (None, [], ())}
            command(**values, **given)

        *own, _keywords = inspect.signature(command).parameters.values()
        call.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
        call.__doc__ = command.__doc__
        return call

    return extend


def _option(name: str, key: dict[str, Any]) -> inspect.Parameter:
    form, *others = [each for each in key.get("anyOf", [key]) if each.get("type") != "null"]
    kind: Any
    if "enum" in form:
        kind = Literal[*form["enum"]]
    else:
        kind = str if others else _TYPES.get(form.get("type"), str)
    flags = [f"--{name.replace('_', '-')}"]
    if name in _SHORT:
        flags.append(_SHORT[name])
    meaning = key.get("description", "")
    if key.get("default") not in (None, [], False):
        meaning += f" [default: {key['default']}]"
    limits = {"min": form.get("minimum"), "max": form.get("maximum")} if kind is int else {}
    annotation: Any = Annotated[kind | None, typer.Option(*flags, **limits, help=meaning)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
