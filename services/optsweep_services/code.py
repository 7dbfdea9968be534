"""Which code a sweep's cells may be computed with, and the stored runs that it is held to."""

import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from optsweep.catalogue import PluginError, Source, registry
from optsweep.catalogue.source import Key, Served, Sources
from optsweep.core.cell import Cell
from optsweep.core.errors import OptsweepError
from optsweep.runs import Runs
from optsweep.statistics.tally import Tally
from optsweep_db.store import Store
from optsweep_services.planning import Planner
from optsweep_services.reading import read_runs

if TYPE_CHECKING:
    from optsweep.engine.rechecking import Witness

#: The most runs of a witness.
_RUNS = 32
#: Between two searches for witnesses there is this many times what the last one took.
_PAUSE = 30


class SweepCode:
    """That stored with the sweep if it is trusted, or else the same that the server has."""

    def __init__(self, store: Store, planner: Planner, sweep: str) -> None:
        self._store = store
        self._planner = planner
        self._sweep = sweep
        self._visit = secrets.token_hex(8)
        self._due = 0.0
        self._witnesses: dict[Key, Witness] = {}

    def __call__(self, cell: Cell) -> tuple[Source, ...]:
        if not cell.uses_plugins:
            return ()
        code = {key: self._code(key) for key in registry.needs(cell)}
        began = time.monotonic()
        if began > self._due:
            with suppress(OptsweepError):  # The scheduler has its own way with a failing database.
                self._find_witnesses()
            self._due = began + _PAUSE * (time.monotonic() - began)
        return tuple(
            replace(source, visit=self._visit, witness=self._witness(source.key, cell))
            for source in registry.sources_for(cell, code)
        )

    def _code(self, key: Key) -> tuple[Source, ...]:
        if key in self._trusted:
            return self._trusted[key]
        stored = self._untrusted.get(key, ())
        for own, code in self._loaded.items():
            # Releases differ in how they make a version, and the first ones stored no code.
            same_text = not stored or Served.of(key, stored).code == Served.of(key, code).code
            if own[:2] == key[:2] and (key[2].startswith(own[2]) or same_text):
                return code
        if not stored:
            raise registry.missing(key, ())
        raise PluginError(
            f"the {key[0]} {key[1]} is code from an imported file, and so is not run. Read it "
            f"with `optsweep code {self._sweep}`; to allow it, import the file again with "
            "`optsweep import --trust` on the server's machine"
        )

    def _find_witnesses(self) -> None:
        """Those of each plug-in are the runs of the cell that went lowest."""
        tallies = {id: own.tally for id, own in self._store.standings(self._sweep).items()}
        entries = self._store.plan(self._sweep).everything
        cells = [entry.cell for entry in entries if tallies[entry.cell.id].runs]
        cells.sort(key=lambda cell: tallies[cell.id].lowest or 0, reverse=True)
        lowest = {key: cell for cell in cells for key in registry.needs(cell)}
        self._witnesses = {
            key: witness_of(self._store, cell, tallies[cell.id]) for key, cell in lowest.items()
        }

    def _witness(self, key: Key, cell: Cell) -> "Witness | None":
        """To rerun a method takes the function that it ran on."""
        witness = self._witnesses.get(key)
        needed = set(registry.needs(witness.cell)) if witness and key[0] == "method" else set()
        return witness if needed.issubset(registry.needs(cell)) else None

    @cached_property
    def _trusted(self) -> Sources:
        return self._store.code(self._sweep, only_trusted=True)

    @cached_property
    def _untrusted(self) -> Sources:
        return self._store.code(self._sweep)

    @cached_property
    def _loaded(self) -> Sources:
        return self._planner.listing().sources


def witness_of(store: Store, cell: Cell, tally: Tally) -> "Witness":
    """Return the runs around a cell's lowest."""
    from optsweep.engine.rechecking import Witness

    first = max((tally.lowest_run or 0) - _RUNS + 1, 0)
    batches = list(read_runs(store, {cell.id: range(first, min(first + _RUNS, tally.runs))}))
    machine = " and ".join({batch.machine for batch in batches})
    return Witness(cell, Runs.joined(batch.runs for batch in batches), machine)


def kept_code(store: Store, earlier: Mapping[tuple[str, str], str]) -> list[Served]:
    """Return what these sweeps have of these methods and functions, to be given versions anew."""
    stored = {sweep: store.code(sweep, only_trusted=True) for sweep in set(earlier.values())}
    return [
        Served.of((*key[:2], ""), code)
        for sweep, own in stored.items()
        for key, code in own.items()
        if earlier.get(key[:2]) == sweep
    ]
