"""Plan specs and list the catalogue. Plug-ins are only ever imported by a child process."""

import gc
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple

from optsweep import catalogue
from optsweep.catalogue import FunctionInfo, MethodInfo, Source, registry
from optsweep.catalogue.declarations import letters
from optsweep.catalogue.importing import ENTRY_POINTS
from optsweep.core.apart import apart
from optsweep.core.cell import Cell
from optsweep.spec.checking import checked, names_in
from optsweep.spec.model import Spec
from optsweep.spec.plan import Plan, plan

#: Every submission waits while the plug-ins are imported.
_IMPORT_SECONDS = 600


@contextmanager
def in_bulk() -> Iterator[None]:
    """Make many objects that stay. Searching them for cycles on the way would double the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Listing(NamedTuple):
    methods: list[MethodInfo]
    functions: list[FunctionInfo]
    sources: registry.Sources


class Planner:
    def __init__(self, files: Sequence[Path], time_limit: float) -> None:
        self._files, self._time_limit = files, time_limit
        self._listed: tuple[list[Source], Listing] | None = None
        self._lock = threading.Lock()
        #: Of every version met so far, since running sweeps finish on the code they began with.
        self._sources: registry.Sources = {}

    def listing(self) -> Listing:
        """The catalogue, with the files as they are now, so that an edit needs no restart."""
        return self._current()[1]

    def plan(self, content: Any, seconds: float | None = None) -> Plan:
        sources, (methods, functions, theirs) = self._current()
        spec = checked(content, (each.name for each in methods), (each.name for each in functions))
        named = {(kind, letters(name)) for kind, _, name in names_in(content)}
        if named.isdisjoint((kind, letters(name)) for kind, name, _ in theirs):
            with catalogue.without_plugins(), in_bulk():
                return plan(spec)
        # A new process reads the plug-ins' data as it is now.
        limit = min(seconds or self._time_limit, self._time_limit)
        planned, listing = apart(partial(_plan, sources, spec), "trying the spec's plug-ins", limit)
        self._sources.update(listing.sources)
        return planned

    def sources_for(self, cell: Cell, refresh: bool = False) -> tuple[Source, ...]:
        if refresh:
            self._current()
        return registry.sources_for(cell, self._sources.copy())

    @cached_property
    def _installed(self) -> bool:
        return bool(entry_points(group=ENTRY_POINTS))

    def _current(self) -> tuple[list[Source], Listing]:
        sources = list(map(Source.read, self._files))
        with self._lock:
            if self._listed is None or self._listed[0] != sources:
                if sources or self._installed:
                    work = partial(_list, sources)
                    listing = apart(work, "importing the plug-ins", _IMPORT_SECONDS)
                else:
                    with catalogue.without_plugins():
                        listing = _described({})
                self._listed = sources, listing
                self._sources.update(listing.sources)
            return self._listed


def _described(sources: registry.Sources) -> Listing:
    return Listing(catalogue.describe_methods(), catalogue.describe_functions(), sources)


def _list(sources: list[Source]) -> Listing:
    catalogue.load(sources)
    return _described(registry.known_sources())


def _plan(sources: list[Source], spec: Spec) -> tuple[Plan, Listing]:
    listing = _list(sources)
    return plan(spec), listing
