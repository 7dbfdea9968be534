"""Make a command's options out of the model of a query."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from pydantic import BaseModel

_SHORT = {"x": "-x", "y": "-y", "where": "-w", "index": "-i"}
_TYPES = {"array": list[str], "boolean": bool, "integer": int, "number": float}


def with_options(command: Callable[..., None], *models: type[BaseModel]) -> Callable[..., None]:
    """Give a command an option for each key of these models. It takes those given as keywords."""
    *own, _ = inspect.signature(command).parameters.values()
    keys = {k: v for model in models for k, v in model.model_json_schema()["properties"].items()}
    options = [_option(name, key) for name, key in reversed(keys.items())]

    def call(**values: Any) -> None:
        given = {name: value for name in keys if (value := values.pop(name)) not in (None, [], ())}
        command(**values, **given)

    call.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
    call.__doc__ = command.__doc__
    return call


def _option(name: str, key: dict[str, Any]) -> inspect.Parameter:
    (form, *others) = [each for each in key.get("anyOf", [key]) if each.get("type") != "null"]
    kind: Any = str if others else _TYPES.get(form.get("type"), str)
    kind = Literal[*form["enum"]] if "enum" in form else kind
    flags = [f"--{name.replace('_', '-')}", *filter(None, [_SHORT.get(name)])]
    default = f" [default: {key['default']}]" * (key.get("default") not in (None, [], False))
    limits = {"min": form.get("minimum"), "max": form.get("maximum")} if kind is int else {}
    option = typer.Option(*flags, **limits, help=key.get("description", "") + default)
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
