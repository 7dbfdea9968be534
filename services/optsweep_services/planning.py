"""Plan specs and list the catalogue. Plug-ins are only ever imported by a child process."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from optsweep import catalogue
from optsweep.catalogue import FunctionInfo, MethodInfo, Source, registry
from optsweep.catalogue.declarations import letters
from optsweep.catalogue.importing import any_installed
from optsweep.catalogue.source import Key, Sources
from optsweep.client.handover import Challenge, Offer
from optsweep.core.apart import apart
from optsweep.core.bulk import in_bulk
from optsweep.engine.preparing import prepare
from optsweep.planning.names import checked, names_in
from optsweep.planning.plan import Plan, plan

#: Every submission waits while the plug-ins are imported.
_IMPORT_SECONDS = 600
#: The most cells in which a plug-in is compared with its submitter's.
_CHALLENGES = 8


class Listing(NamedTuple):
    methods: list[MethodInfo]
    functions: list[FunctionInfo]
    sources: Sources


class Planner:
    def __init__(self, files: Sequence[Path], time_limit: float) -> None:
        self._files = files
        self._time_limit = time_limit
        self._listed: tuple[list[Source], Listing] | None = None
        self._lock = threading.Lock()

    def listing(self, own: Offer | None = None) -> Listing:
        """The catalogue, with the files as they are now, so that an edit needs no restart."""
        if not (own and own.sources):
            return self._current()[1]
        return _importing(partial(_list, self._sources(), own.sources))

    def plan(self, content: Any) -> Plan:
        return self.plan_and_ask(content, (), (), None)[0]

    def plan_and_ask(
        self, content: Any, own: Sequence[Source], kept: Sequence[Source], seconds: float | None
    ) -> tuple[Plan, list[Challenge]]:
        """Plan a spec that may name a client's `own` code, and what earlier sweeps have `kept`.

        The challenges are for that client, whose code must give it the same answers.
        """
        sources, listing = self._current()
        if not (own or kept):
            methods = [method.name for method in listing.methods]
            functions = [function.name for function in listing.functions]
            spec = checked(content, methods, functions)
            named = {(kind, letters(name)) for kind, _, name in names_in(content)}
            if named.isdisjoint((kind, letters(name)) for kind, name, _ in listing.sources):
                with catalogue.without_plugins(), in_bulk():
                    return plan(spec), []
        # A new process reads the plug-ins' data as it is now.
        work = partial(_plan, sources, own, kept, content)
        limit = min(seconds or self._time_limit, self._time_limit)
        return apart(work, "trying the spec's plug-ins", limit, prepare)

    def _sources(self) -> list[Source]:
        return [Source.read(file) for file in self._files]

    def _current(self) -> tuple[list[Source], Listing]:
        sources = self._sources()
        with self._lock:
            if self._listed is None or self._listed[0] != sources:
                if sources or any_installed():
                    listing = _importing(partial(_list, sources, ()))
                else:
                    with catalogue.without_plugins():
                        listing = _described({})
                self._listed = sources, listing
            return self._listed


def _described(sources: Sources) -> Listing:
    return Listing(catalogue.describe_methods(), catalogue.describe_functions(), sources)


def _importing(work: Callable[[], Listing]) -> Listing:
    return apart(work, "importing the plug-ins", _IMPORT_SECONDS, prepare)


def _list(sources: list[Source], own: Sequence[Source]) -> Listing:
    catalogue.load(sources, own)
    return _described(registry.known_sources())


def _plan(
    sources: list[Source], own: Sequence[Source], kept: Sequence[Source], content: Any
) -> tuple[Plan, list[Challenge]]:
    catalogue.load(sources, [*own, *kept])
    with in_bulk():
        planned = plan(checked(content, catalogue.methods(), catalogue.functions()))
    theirs = [key for key, code in planned.code.items() if not set(own).isdisjoint(code)]
    return planned, [challenge for key in theirs for challenge in _challenges(planned, key)]


def _challenges(planned: Plan, key: Key) -> Iterator[Challenge]:
    from optsweep.engine.rechecking import is_repeatable, sample

    cells = [entry.cell for entry in planned.entries if key in registry.needs(entry.cell)]
    of_function = key[0] == "function"
    distinct = list({c.landscape.identity if of_function else c.shape: c for c in cells}.values())
    stride = math.ceil(len(distinct) / _CHALLENGES)
    for cell in distinct[::stride]:
        if of_function:
            yield Challenge(key, cell, cell.landscape.probes)
        elif is_repeatable(cell):
            yield Challenge(key, cell, sample("method", cell))
