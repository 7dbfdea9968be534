"""Read a sweep's stored results, at the cost of those that are asked for."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from optsweep.analysis.cell_result import CellResult, with_deepest
from optsweep.analysis.scope import Scope
from optsweep.analysis.selection import Selection
from optsweep.catalogue import Source
from optsweep.client.schemas import SweepSummary
from optsweep.codec import PARTS, Part, StoredBatch, StoredRuns, clipped, decode
from optsweep.core.cell import Cell
from optsweep.service_errors import NotFound
from optsweep.spec.planned_cell import PlannedCell
from optsweep.spec.table import CellTable, Positions
from optsweep_db.store import CellProgress, Store

_NONE_DUE = ("", range(0))


def _covering(
    store: Store, spans: Mapping[str, range], parts: tuple[Part, ...]
) -> Iterator[tuple[StoredBatch, range]]:
    """Yield each batch with its runs that are in its cell's span. All come, or else an error."""
    due = ((cell, span) for cell, span in spans.items() if span)
    cell, span = next(due, _NONE_DUE)
    for batch in store.batches(spans, parts):
        if batch.cell != cell or batch.first > span.start:
            break
        stop = min(span.stop, batch.stop)
        yield batch, range(span.start, stop)
        span = range(stop, span.stop)
        if not span:
            cell, span = next(due, _NONE_DUE)
    if cell:
        raise NotFound("the sweep was deleted while it was being read")


def read_batches(store: Store, spans: Mapping[str, range]) -> Iterator[StoredBatch]:
    return (clipped(batch, span) for batch, span in _covering(store, spans, PARTS))


def read_runs(
    store: Store, spans: Mapping[str, range], parts: tuple[Part, ...] = PARTS
) -> Iterator[StoredRuns]:
    """Decode each cell's span of runs, a batch at a time."""
    for batch, span in _covering(store, spans, parts):
        runs = decode(batch, parts)
        if len(span) < len(runs):
            runs = runs.part(slice(span.start - batch.first, span.stop - batch.first), span.start)
        yield StoredRuns(batch.cell, runs, batch.machine, batch.version, batch.imported_from)


def _entries_of(ids: set[str], tables: Iterator[CellTable]) -> list[PlannedCell]:
    """Find these cells, and load no more tables than that takes."""
    found: list[PlannedCell] = []
    while ids and (table := next(tables, None)):
        column = table.columns["id"]
        codes = [code for code, id in enumerate(column.values) if id in ids]
        found += table.entries(np.flatnonzero(np.isin(column.codes, codes)))
        ids = ids - {entry.cell.id for entry in found}
    return found


class Reader:
    """Keeps the tables of recently read sweeps."""

    def __init__(
        self, store: Store, code_of: Callable[[str], Callable[[Cell], Sequence[Source]]]
    ) -> None:
        self._store = store
        self._code_of = code_of
        self._editions: Counter[str] = Counter()
        self._plans = lru_cache(8)(lambda sweep, _: (store.spec(sweep), store.table(sweep)))
        self._trials = lru_cache(2)(lambda sweep, _: store.trials(sweep))
        self._loading = threading.Lock()

    def forget(self, sweep: str) -> None:
        """Call this once its cells have changed."""
        self._editions[sweep] += 1

    def scope(self, sweep: SweepSummary) -> Scope:
        with self._loading:  # Readers who come together share one table.
            spec, table = self._plans(sweep.id, self._editions[sweep.id])

        def tables() -> Iterator[CellTable]:
            yield table
            if tried := self._trials(sweep.id, self._editions[sweep.id]):
                yield tried

        def whole(own: CellTable) -> Scope:
            return Scope(own, np.arange(own.size), partial(self._load, sweep, spec, own, tables))

        def trials() -> Scope | None:
            found = self._trials(sweep.id, self._editions[sweep.id])
            return whole(found) if found else None

        return replace(whole(table), trials=trials)

    def _load(
        self,
        sweep: SweepSummary,
        spec: str,
        table: CellTable,
        tables: Callable[[], Iterator[CellTable]],
        positions: Positions,
    ) -> Selection:
        """Return these cells with exactly the runs that they have now."""
        entries = table.entries(positions)
        entries += _entries_of(set(self._store.deepest(sweep.id)), tables())
        some = [entry.cell.id for entry in entries] if len(positions) < table.size else None
        standings = self._store.standings(sweep.id, some) if entries else {}
        members = []
        for entry in entries:
            own = standings[entry.cell.id]
            members.append(CellResult.of(entry, own.tally, own.wanted, own.error))
        members = with_deepest(members)[: len(positions)]
        read = partial(self._runs, standings)
        return Selection(spec, members, read, self._code_of(sweep.id), dict(sweep))

    def _runs(
        self,
        standings: Mapping[str, CellProgress],
        cells: Iterable[str],
        parts: tuple[Part, ...],
        span: range | None,
    ) -> Iterator[StoredRuns]:
        """Memory is bounded, and the iterator may pass from thread to thread."""
        kept = slice(None) if span is None else slice(span.start, span.stop)
        spans = {cell: range(standings[cell].tally.runs)[kept] for cell in cells}
        return read_runs(self._store, spans, parts)
