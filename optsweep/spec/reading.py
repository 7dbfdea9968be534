"""Read a spec from the bytes of a file or a request: YAML 1.2, of which JSON is a part."""

import json
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError

from optsweep import limits
from optsweep.errors import Place, SpecError
from optsweep.spec.model import Spec

_DEPTH = 12


class _Constructor(SafeConstructor):
    """Leaves a name such as 2027-01-01 as the text that it is."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def read_spec(data: bytes) -> Spec:
    """Read and validate a spec, or raise a `SpecError`."""
    if len(data) > limits.SPEC_BYTES:
        raise SpecError.at((), f"the spec is over the limit of {limits.SPEC_BYTES:,} bytes")
    try:
        content = _load(data)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = (error.problem or error.context or "")[:200]
        raise SpecError.at((), f"line {mark.line + 1}, column {mark.column + 1}: {cause}") from None
    except SpecError:
        raise
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError, RecursionError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise SpecError.at((), f"this is not YAML or JSON in UTF-8 or UTF-16: {cause}") from None
    if content is None:
        raise SpecError.at((), "the spec is empty; it needs at least a method and a function")
    _count_values(content, ())
    return Spec.check(content)


def _load(data: bytes) -> Any:
    try:
        # A hundred times quicker than the YAML parser, and it allows tabs.
        return json.loads(data, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, UnicodeDecodeError):
        yaml = YAML(typ="safe", pure=True)
        yaml.Constructor = _Constructor
        # Specs copied from a web page or a slide are often laid out with no-break spaces.
        return yaml.load(data.replace("\N{NO-BREAK SPACE}".encode(), b" "))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise SpecError.at((), f"found duplicate key {key[:60]!r}")
        mapping[key] = value
    return mapping


def _count_values(content: Any, place: Place) -> int:
    """Refuse what aliases blow up beyond any spec that could be written out in full."""
    if len(place) > _DEPTH:
        raise SpecError.at(place[:2], "this is nested too deeply")
    count = 1
    if isinstance(content, dict | list):
        for key, part in content.items() if isinstance(content, dict) else enumerate(content):
            count += (
                _count_values(part, (*place, str(key)[:60])) if isinstance(part, dict | list) else 1
            )
            if count > limits.SPEC_BYTES:
                raise SpecError.at((), f"the aliases expand to over {limits.SPEC_BYTES:,} values")
    return count
