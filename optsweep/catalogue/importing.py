"""Run a plug-in's code: a file or a pickle from its bytes, or an installed package."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from optsweep.catalogue import data
from optsweep.catalogue.declarations import (
    Declaration,
    built_in,
    declared,
    members_of,
    stamped,
    version_of,
)
from optsweep.catalogue.dependencies import as_first_read, essence, files_of, own_modules
from optsweep.catalogue.source import PluginError, Source
from optsweep.core.provenance import digest
from optsweep.formula.parse import calculate
from optsweep.protocol.function import Function
from optsweep.protocol.method import Method
from optsweep.protocol.parameters import Count

ENTRY_POINTS = "optsweep"

#: The identities of what entry points declare. Another plug-in that holds one only imported it.
_claimed: set[int] = set()


class Plugin(NamedTuple):
    """What one file or entry point declares.

    Attributes:
        source: what to ship to workers. They have an installed plug-in already.
        modules: the user's top-level modules that it consists of, with their other files.
    """

    place: str
    members: list[Declaration]
    source: Source | None
    modules: dict[str, list[Path]]

    @property
    def code(self) -> tuple[Source, ...]:
        """All that it consists of. Modules are named by their paths from the top-level one."""
        kept = [
            Source("/".join(file.parts[_start(file, name) :]), as_first_read(file), imported=True)
            for name, files in self.modules.items()
            for file in files
        ]
        return (*filter(None, [self.source]), *kept)


def _start(file: Path, module: str) -> int:
    return max((k for k, part in enumerate(file.parts) if part == module), default=-1)


def from_source(source: Source) -> Plugin:
    installed()  # It may extend one of these.
    if source.pickled:
        return _from_pickle(source)
    module = ModuleType(source.module)
    module.__file__ = source.path
    sys.modules[module.__name__] = module
    with _loading(source.path):
        code = compile(source.code, source.path, "exec", dont_inherit=True)
        source.show_in_tracebacks()
        modules: dict[str, list[Path]] = own_modules(source.code) | {source.module: []}
        data.watch(modules)
        exec(code, vars(module))
        members = [
            member
            for member in members_of(module)
            if isinstance(member, Function) or member.__module__ == module.__name__
        ]
        return _plugin(source.path, _unclaimed(members), source, modules)


def _from_pickle(source: Source) -> Plugin:
    from optsweep.catalogue.pickling import namespace, unpacked

    with _loading(source.path):
        source.show_in_tracebacks()
        data.watch([own := namespace(source.path)])
        member, version, modules = unpacked(source)
        data.watch(modules)
        return _plugin(source.path, [member], source, modules | {own: []}, version)


@cache
def any_installed() -> bool:
    return bool(entry_points(group=ENTRY_POINTS))


@cache
def installed() -> list[Plugin]:
    """Import the entry points. Each names a module, a method or a function."""
    plugins = []
    for entry in entry_points(group=ENTRY_POINTS):
        place = f"entry point {entry.name} = {entry.value}"
        with _loading(place):
            # The whole package counts: an editable install changes without a new version number.
            package = entry.module.partition(".")[0]
            modules = {package: files_of(package)}
            modules |= own_modules(*map(as_first_read, modules[package]))
            data.watch(modules)
            target = entry.load()
            members = [target] if declared(target) else members_of(target)
            if (new := _unclaimed(members)) or not members:
                plugins.append(_plugin(place, new, None, modules))
            _claimed.update(map(id, new))
    return plugins


def forget_installed() -> None:
    installed.cache_clear()
    _claimed.clear()


def _unclaimed(members: list[Declaration]) -> list[Declaration]:
    taken = _claimed.union(map(id, built_in().members))
    return [member for member in members if id(member) not in taken]


def _plugin(
    place: str,
    members: list[Declaration],
    source: Source | None,
    modules: dict[str, list[Path]],
    fingerprint: str = "",
) -> Plugin:
    """Try now what planning will need, so that a slip is blamed on the plug-in and not a spec."""
    if not members:
        raise PluginError(
            f"{place} declares nothing; it needs a subclass of Method or Solver with a `name`, "
            "or a function decorated with @optsweep.function(...)"
        )
    codes = [as_first_read(file) for files in modules.values() for file in files]
    first = fingerprint or essence(source.code if source else b"")
    version = digest("\0".join([first, *map(essence, codes)]))
    members = [stamped(member, version) for member in members]
    for member in members:
        if isinstance(member, Function):
            calculate(str(member.minimum or 0), {"m": 2})
            continue
        version_of(member)
        if issubclass(member, Method):
            counts = [name for name, p in member.parameters().items() if isinstance(p, Count)]
            for formula in (member.step_cost, member.points_held):
                calculate(formula, dict.fromkeys(["N", "m", "quadratic", *counts], 2))
    return Plugin(place, members, source, modules)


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
    theirs = (name.startswith("optsweep_plugin") or not name.startswith(ours) for name in modules)
    del report.stack[: next((place for place, own in enumerate(theirs) if own), 0)]
    return "".join(report.format()).rstrip()
