"""The plug-ins of this process: the current ones, and every version that a cell may still need."""

import itertools
import os
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from optsweep.catalogue import data
from optsweep.catalogue.declarations import (
    Declaration,
    Declarations,
    built_in,
    check_names,
    kind_of,
    letters,
    version_of,
)
from optsweep.catalogue.dependencies import as_first_read, has_changed
from optsweep.catalogue.importing import Plugin, forget_installed, from_source, installed
from optsweep.catalogue.source import PluginError, Source
from optsweep.core.cell import Cell
from optsweep.protocol.function import Function

#: The kind, the name and the version of a method or a function.
Key = tuple[str, str, str]
#: The code of each.
Sources = dict[Key, tuple[Source, ...]]

_lock = threading.RLock()
_current: Declarations | None = None
_files: dict[str, Plugin] = {}
_versions: dict[Key, tuple[Declaration, Plugin]] = {}


def load(files: Iterable[str | Path | Source], own: Iterable[Source] = ()) -> list[Source]:
    """Let specs name what the installed plug-ins and these files declare, as the files are now.

    What a client gives as its `own` hides whatever else has the same name.
    """
    global _current
    with _lock:
        # A plug-in may itself use the catalogue while it is imported.
        before, _current = _current, _current or built_in()
        try:
            read = (file if isinstance(file, Source) else Source.read(Path(file)) for file in files)
            sources = {source.module: source for source in read}
            plugins = [*installed(), *map(_imported, sources.values())]
            check_names((plugin.place, plugin.members) for plugin in plugins)
            plugins += map(_entered, own)
            _check_unchanged(plugins)
        except BaseException:
            _current = before
            raise
        for plugin in plugins:
            _remember(plugin)
        theirs = [member for plugin in plugins for member in plugin.members]
        named = {(kind_of(m), letters(m.name)): m for m in [*built_in().members, *theirs]}
        _current = Declarations.of(named.values())
    return list(sources.values())


def forget() -> None:
    """Have every plug-in imported afresh when it is next needed, and so read its data again."""
    global _current
    with _lock:
        own = {module for plugin in [*installed(), *_files.values()] for module in plugin.modules}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]
        for forget in _files.clear, _versions.clear, as_first_read.cache_clear, data.forget:
            forget()
        forget_installed()
        _current = None


def declared_in(file: Path) -> list[Declaration]:
    """Return what a file declares, without adding it to the catalogue."""
    with _lock:
        plugin = _imported(Source.read(file))
        check_names((each.place, each.members) for each in [*installed(), plugin])
    return plugin.members


def install(sources: Iterable[Source]) -> None:
    """Make the code that came with a task available to its cells."""
    with _lock:
        for plugin in installed():
            _remember(plugin)
        for source in sources:
            _remember(_entered(source))
            source.show_in_tracebacks()


def known_sources() -> Sources:
    return {key: plugin.code for key, (_, plugin) in _versions.items()}


def sources_for(cell: Cell, known: Sources) -> tuple[Source, ...]:
    """Return the files that a worker needs for this cell, or raise a `PluginError`."""
    for key in (keys := needs(cell) if cell.uses_plugins else []):
        if key not in known:
            raise _missing(key, known)
    return tuple({source: None for key in keys for source in known[key] if not source.imported})


def has(cell: Cell) -> bool:
    """Whether this process has imported a cell's plug-ins in the cell's versions."""
    return all(key in _versions for key in needs(cell))


def needs(cell: Cell) -> list[Key]:
    parts = ("method", cell.method, cell), ("function", cell.landscape.name, cell.landscape)
    return [(kind, name, part.version) for kind, name, part in parts if part.from_plugin]


def _missing(key: Key, known: Iterable[Key]) -> PluginError:
    kind, name, _ = key
    if any(other[:2] == key[:2] for other in known):
        return PluginError(
            f"the {kind} {name} has changed since this cell was submitted; "
            "submit the spec again, or restore the plug-in"
        )
    return PluginError(f"the {kind} {name} comes from a plug-in that is not loaded here")


def current() -> Declarations:
    """All that a spec can name. Until `load` is called, the files are `OPTSWEEP_PLUGINS`."""
    if _current is None:
        listed = os.environ.get("OPTSWEEP_PLUGINS", "").split(os.pathsep)
        load(Path(path).expanduser().absolute() for path in listed if path)
    assert _current is not None
    return _current


def find(kind: str, name: str, version: str) -> Any:
    """Return a plug-in's method or function in exactly this version, or raise a `PluginError`."""
    return _entry(kind, name, version)[0]


def modules_of(kind: str, name: str, version: str) -> list[str]:
    """Return the user's modules behind such a method or function."""
    return list(_entry(kind, name, version)[1].modules)


def _entry(kind: str, name: str, version: str) -> tuple[Declaration, Plugin]:
    key = (kind, name, version)
    if key in _versions:
        return _versions[key]
    with _lock:
        for plugin in installed():
            _remember(plugin)
        if key not in _versions:
            current()
        if key in _versions:
            return _versions[key]
    raise _missing(key, _versions)


def _check_unchanged(plugins: list[Plugin]) -> None:
    """A module cannot be imported afresh, and its old results must not pass for the new code's."""
    for plugin in plugins:
        for file in filter(has_changed, itertools.chain(*plugin.modules.values())):
            raise PluginError(
                f"{file}, which {plugin.place} uses, has changed since it was imported; "
                "restart this process"
            )


def _entered(source: Source) -> Plugin:
    source.enter()
    return _imported(source)


def _imported(source: Source) -> Plugin:
    if source.module not in _files:
        _files[source.module] = from_source(source)
    return _files[source.module]


def _remember(plugin: Plugin) -> None:
    for member in plugin.members:
        version = member.version if isinstance(member, Function) else version_of(member)
        _versions[kind_of(member), member.name, version] = member, plugin
