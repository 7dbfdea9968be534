"""Make a `Source` of a method or function of a running program, such as a notebook."""

import ast
import copy
import inspect
import io
import linecache
import reprlib
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from optsweep.catalogue.capture import Capture, is_library
from optsweep.catalogue.declarations import Declaration, kind_of
from optsweep.catalogue.modules import own_modules
from optsweep.catalogue.pickling import Pickler
from optsweep.catalogue.source import HEADING, PYTHON, PluginError, Source, places_here
from optsweep.core import limits
from optsweep.protocol.function import Function


class _Glimpse(reprlib.Repr):
    """Names all that a dictionary or a plain object holds, and shows little of each."""

    def __init__(self) -> None:
        super().__init__()
        self.maxdict = 1000

    def repr_instance(self, value: Any, level: int) -> str:
        if type(value).__repr__ is object.__repr__ and hasattr(value, "__dict__"):
            return f"{type(value).__name__} with {self.repr1(vars(value), level - 1)}"
        if "environ({" in repr(value):
            return "<the environment of whoever runs it>"
        return " ".join(super().repr_instance(value, level).split())


def packed(member: Declaration, capture: Capture) -> Source:
    """Pickle it. What it uses of the user's own modules goes with it, and libraries by name."""
    place = f"<{kind_of(member)} {member.name}>"
    if isinstance(member, Function):
        member = copy.copy(member)
        vars(member).pop("version", None)
    file = io.BytesIO()
    file.write(f"{PYTHON}\n".encode())
    with ExitStack() as stack:
        for name in set(own_modules()) - cloudpickle.list_registry_pickle_by_value():
            if getattr(sys.modules[name], "__name__", None) == name:
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            Pickler(file, capture.names).dump(member)
        except Exception as error:
            raise PluginError(f"{place} uses something that cannot be sent: {error}") from None
    if file.tell() > limits.CODE_BYTES:
        raise PluginError(
            f"{place} captures {file.tell() // 10**6:,} MB; the limit is "
            f"{limits.CODE_BYTES // 10**6} MB. Have it read its data from a file"
        )
    data = "".join(_data(member, capture)) or "# It has no data.\n"
    listing = "\n\n".join([data, *_code(capture)])
    return Source(place, listing.encode(), file.getvalue(), places=places_here())


def _data(member: Declaration, capture: Capture) -> Iterator[str]:
    """Yield a line for each captured value that is not itself listed as code."""
    values = {name: getattr(member, name, None) for name in ("value", "gradient")}
    values = {name: value for name, value in values.items() if callable(value)}
    for (position, name), value in capture.parts.items():
        owner = capture.definitions[position]
        is_setting = name in ("__defaults__", "__kwdefaults__", "__dict__") and value
        if is_setting or not name.startswith("__"):
            is_variable = isinstance(owner, FunctionType) and not is_setting
            values[name if is_variable else f"{owner.__name__}.{name}"] = value
    for name, value in values.items():
        if not isinstance(getattr(value, "__wrapped__", value), FunctionType | type | ModuleType):
            yield f"# {name} = {_Glimpse().repr(value)}\n"


def _code(capture: Capture) -> Iterator[str]:
    """Yield the definitions, without the rest of their files."""
    classes = {each.__name__ for each in capture.definitions if isinstance(each, type)}
    starts: dict[str, set[int]] = {}
    for each in capture.definitions:
        if isinstance(each, FunctionType) and not is_library(each):
            starts.setdefault(each.__code__.co_filename, set()).add(each.__code__.co_firstlineno)
    for path, lines in starts.items():
        for line, text in _definitions("".join(linecache.getlines(path)), lines, classes):
            yield HEADING.format(path, line) + text


def _definitions(text: str, starts: set[int], classes: set[str]) -> Iterator[tuple[int, str]]:
    """Yield the first line and the text of each outermost one that is wanted."""
    lines, end = text.splitlines(keepends=True), 0
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:  # A cell may hold IPython's own syntax.
        yield from ((k, "".join(inspect.getblock(lines[k - 1 :]))) for k in sorted(starts))
        return
    kinds = ast.FunctionDef | ast.ClassDef | ast.Lambda
    for node in sorted((n for n in nodes if isinstance(n, kinds)), key=lambda node: node.lineno):
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        wanted = node.name in classes if isinstance(node, ast.ClassDef) else first in starts
        if wanted and first > end:
            end = node.end_lineno or first
            yield first, "".join(lines[first - 1 : end])
