"""A sweep's stored results, as they stood at one moment."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from optsweep.client.schemas import SweepSummary
from optsweep.codec import PARTS, Part, StoredRuns, decode
from optsweep.core import limits
from optsweep.spec.plan import Plan
from optsweep_db.store import CellProgress, Store


def read_runs(
    store: Store, spans: Mapping[str, range], parts: tuple[Part, ...]
) -> Iterator[StoredRuns]:
    """Decode each cell's span of runs, a batch at a time."""
    for batch in store.batches(spans, parts):
        runs, span = decode(batch, parts), spans[batch.cell]
        first, stop = max(span.start, batch.first), min(span.stop, batch.stop)
        if stop - first < len(runs):
            runs = runs.part(slice(first - batch.first, stop - batch.first), first)
        yield StoredRuns(batch.cell, runs, batch.machine, batch.version)


@dataclass(frozen=True)
class Snapshot:
    """Of each cell, a snapshot has exactly the runs 0 to `standings[cell.id].tally.runs - 1`."""

    sweep: SweepSummary
    plan: Plan
    standings: dict[str, CellProgress]
    store: Store

    def runs(
        self, cells: Iterable[str], parts: tuple[Part, ...] = PARTS, span: range | None = None
    ) -> Iterator[StoredRuns]:
        """Stream runs in the order of `cells`, then by index. `span` keeps only those indices.

        Memory is bounded, and the iterator may pass from thread to thread.
        """
        kept = slice(None) if span is None else slice(span.start, span.stop)
        spans = {cell: range(self.standings[cell].tally.runs)[kept] for cell in cells}
        return read_runs(self.store, spans, parts)


class Plans:
    """The plans of recently read sweeps, up to as many cells as the largest sweep can have."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._recent: OrderedDict[str, Plan] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, sweep: str) -> Plan:
        return self.keep(sweep, self._recent.get(sweep) or self._store.plan(sweep))

    def keep(self, sweep: str, plan: Plan) -> Plan:
        with self._lock:
            self._recent[sweep] = plan
            self._recent.move_to_end(sweep)
            while len(self._recent) > 1 and (
                len(self._recent) > 32 or self._cells() > limits.CELLS
            ):
                self._recent.popitem(last=False)
        return plan

    def _cells(self) -> int:
        return sum(len(plan.entries) for plan in self._recent.values())
