"""The plug-ins of this process: the current ones, and every version that a cell may still need."""

import os
import threading
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from optsweep.catalogue.declarations import (
    Declaration,
    Declarations,
    built_in,
    check_names,
    kind_of,
    letters,
    stamped,
)
from optsweep.catalogue.importing import Plugin, from_source, installed
from optsweep.catalogue.source import Key, PluginError, Served, Source, Sources
from optsweep.core.cell import Cell


class Loader:
    """Imports each plug-in once."""

    def __init__(self) -> None:
        self._imported: dict[Source, list[Plugin]] = {}

    @cached_property
    def installed(self) -> list[Plugin]:
        return list(installed())

    def declared_in(self, source: Source) -> list[Plugin]:
        if source not in self._imported:
            self._imported[source] = from_source(source)
        return self._imported[source]

    def given(self, source: Source) -> list[Plugin]:
        """Import from its user's folder. What is served has just its one key, as it is here."""
        source.enter()
        if not isinstance(source, Served):
            return self.declared_in(source)
        plugins = self.installed if source.imported else self.declared_in(source.plain)
        found = [plugin for plugin in plugins if plugin.key[:2] == source.key[:2]]
        if not found:
            raise missing(source.key, ())
        return found[:1]


_lock = threading.RLock()
_loader = Loader()
_current: Declarations | None = None
_versions: dict[Key, Plugin] = {}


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
            sources = list({source.module: source for source in read}.values())
            plugins = _hosted(sources)
            plugins += [_as_served(p, source) for source in own for p in _loader.given(source)]
        except BaseException:
            _current = before
            raise
        plugins = [p._replace(member=stamped(p.member, p.key[2])) for p in plugins]
        _versions.update({plugin.key: plugin for plugin in plugins})
        members = [*built_in().members, *(plugin.member for plugin in plugins)]
        _current = Declarations.of({(kind_of(m), letters(m.name)): m for m in members}.values())
    return sources


def _as_served(plugin: Plugin, source: Source) -> Plugin:
    """Give it the version that a sweep knows it by, if it comes with one."""
    if isinstance(source, Served) and source.key[2]:
        return plugin._replace(key=source.key)
    return plugin


def _hosted(sources: list[Source]) -> list[Plugin]:
    """One plug-in may have imported another's function, which then counts once."""
    plugins = [*_loader.installed, *(p for source in sources for p in _loader.declared_in(source))]
    firsts = {id(plugin.member): plugin for plugin in reversed(plugins)}
    plugins = [plugin for plugin in plugins if firsts[id(plugin.member)] is plugin]
    check_names((plugin.place, [plugin.member]) for plugin in plugins)
    return plugins


def declared_in(file: Path) -> list[Declaration]:
    """Return what a file declares, without adding it to the catalogue."""
    with _lock:
        return [
            plugin.member for plugin in _hosted([Source.read(file)]) if plugin.place == str(file)
        ]


def known_sources() -> Sources:
    return {key: plugin.code for key, plugin in _versions.items()}


def sources_for(cell: Cell, known: Sources) -> tuple[Served, ...]:
    """Return what a worker needs for this cell, or raise a `PluginError`."""
    for key in needs(cell):
        if key not in known:
            raise missing(key, known)
    return tuple(Served.of(key, known[key]) for key in needs(cell))


def needs(cell: Cell) -> list[Key]:
    parts = ("method", cell.method, cell), ("function", cell.landscape.name, cell.landscape)
    return [(kind, name, part.version) for kind, name, part in parts if part.from_plugin]


def missing(key: Key, known: Iterable[Key]) -> PluginError:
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
    if (kind, name, version) not in _versions:
        current()
    if (kind, name, version) not in _versions:
        raise missing((kind, name, version), _versions)
    return _versions[kind, name, version].member
