"""Run a plug-in's code: a file or a pickle from its bytes, or an installed package."""

import ast
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import entry_points
from types import ModuleType
from typing import NamedTuple

from optsweep.catalogue.capture import Capture
from optsweep.catalogue.declarations import (
    Declaration,
    built_in,
    declared,
    kind_of,
    members_of,
    revision_of,
)
from optsweep.catalogue.modules import ENTRY_POINTS, excerpts, mentioned, plugin_packages
from optsweep.catalogue.source import FILE_MODULE, PYTHON, Key, PluginError, Source
from optsweep.core.cell import PLUGIN
from optsweep.core.provenance import digest
from optsweep.formula.parse import calculate
from optsweep.protocol.function import Function
from optsweep.protocol.method import Method
from optsweep.protocol.parameters import Count


class Plugin(NamedTuple):
    """A method or function, and its `code`: the file or pickle if it has one, and its modules."""

    place: str
    key: Key
    member: Declaration
    code: tuple[Source, ...]


def from_source(source: Source) -> list[Plugin]:
    with _loading(source.path):
        if source.pickled:
            source.show_in_tracebacks()
            return _plugins(source.path, [_unpickled(source)], [source], set())
        module = sys.modules[source.module] = ModuleType(source.module)
        module.__file__ = source.path
        tree = ast.parse(source.code, source.path)
        source.show_in_tracebacks()
        exec(compile(tree, source.path, "exec", dont_inherit=True), vars(module))
        members = [
            member
            for member in members_of(module)
            if isinstance(member, Function) or member.__module__ == module.__name__
        ]
        return _plugins(source.path, members, [source], mentioned(tree))


def _unpickled(source: Source) -> Declaration:
    header, _, content = source.pickled.partition(b"\n")
    python = header.split()[0].decode()
    if python != PYTHON:
        raise PluginError(f"{source.path} runs only in Python {python}, and this is {PYTHON}")
    member = pickle.loads(content)
    if isinstance(member, type):  # A class's pickle leaves out what its base has too.
        member.name = member.name  # type: ignore[attr-defined]
    return member


def any_installed() -> bool:
    return bool(plugin_packages())


def installed() -> Iterator[Plugin]:
    """Import the entry points. Each names a module, a method or a function."""
    for entry in entry_points(group=ENTRY_POINTS):
        place = f"entry point {entry.name} = {entry.value}"
        with _loading(place):
            target = entry.load()
            members = [target] if declared(target) else members_of(target)
            names = {*entry.module.split("."), *vars(sys.modules[entry.module])}
            plugins = _plugins(place, members, [], names)
        yield from plugins


def _plugins(
    place: str, members: list[Declaration], sources: list[Source], names: set[str]
) -> list[Plugin]:
    """`names` are those by which it may have used the user's modules as it loaded."""
    ours = set(map(id, built_in().members))
    members = [member for member in members if id(member) not in ours]
    if not members:
        raise PluginError(
            f"{place} declares nothing; it needs a subclass of Method or Solver with a `name`, "
            "or a function decorated with @optsweep.function(...)"
        )
    captures = [Capture(member) for member in members]
    code = (*sources, *excerpts(names.union(*(capture.names for capture in captures))))
    return [
        Plugin(place, (kind_of(member), member.name, _version(member, capture, code)), member, code)
        for member, capture in zip(members, captures, strict=True)
    ]


def _version(member: Declaration, capture: Capture, code: tuple[Source, ...]) -> str:
    """Also try what planning will need, so that a slip is blamed on the plug-in and not a spec."""
    if isinstance(member, Function):
        calculate(str(member.minimum or 0), {"m": 2})
    elif issubclass(member, Method):
        counts = [name for name, p in member.parameters().items() if isinstance(p, Count)]
        for formula in (member.step_cost, member.points_held):
            calculate(formula, dict.fromkeys(["N", "m", "quadratic", *counts], 2))
    revision = "" if isinstance(member, Function) else revision_of(member)
    # What could not be looked into is known only by the text that made it.
    texts = [ast.dump(ast.parse(s.code)) for s in code if not (capture.complete or s.pickled)]
    return f"{PLUGIN}{digest(capture.code + revision)}.{digest(capture.whole + ''.join(texts))}"


@contextmanager
def _loading(place: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # Standard output may be carrying JSON.
            yield
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{place} failed to load:\n{their_traceback(error)}") from None


def their_traceback(error: BaseException) -> str:
    """Format an error without the frames of optsweep that lead to a plug-in's code, if any do."""
    report, ours = traceback.TracebackException.from_exception(error), ("optsweep", "contextlib")
    modules = (
        str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    theirs = (name.startswith(FILE_MODULE) or not name.startswith(ours) for name in modules)
    del report.stack[: next((place for place, own in enumerate(theirs) if own), 0)]
    return "".join(report.format()).rstrip()
