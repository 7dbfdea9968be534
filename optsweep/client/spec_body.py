"""A spec as a program gives it, made into the body of a request."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from optsweep.client.own_code import checked
from optsweep.core.errors import SpecError
from optsweep.core.values import plain


def content_of(spec: Any, keys: dict[str, Any]) -> Any:
    """Read a file, a mapping or a `Spec`, and add the keys. The server refuses anything else."""
    if isinstance(spec, str | os.PathLike):
        from optsweep.spec.reading import load_spec

        spec = load_spec(Path(spec).expanduser().read_bytes())
    if spec is None:
        spec = {}
    elif hasattr(spec, "model_dump"):
        spec = _fields(spec)
    return {**spec, **keys} if isinstance(spec, Mapping) else spec


def body_of(content: Any) -> tuple[bytes, list[Any]]:
    """Return the JSON, and the methods and functions that it holds only the names of."""
    held = []

    def for_json(value: Any) -> Any:
        if callable(value):
            held.append(checked(value))
            return value.name
        if hasattr(value, "model_dump"):
            return _fields(value)
        if isinstance(value, range) and len(value) <= 10**6:
            return list(value)
        converted = plain(value)
        if converted is value:
            cause = f"a spec holds names, numbers, lists and mappings, not {value!r:.60}"
            raise SpecError.at((), cause)
        return converted

    text = json.dumps(content, default=for_json, separators=(",", ":"))
    return text.encode(), held


def _fields(model: Any) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_none=True)
