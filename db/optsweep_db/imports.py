"""The queries that only imports and archives need."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from optsweep.archive.manifest import Timeline
from optsweep.codec import StoredBatch
from optsweep.planning.plan import Plan
from optsweep_db import code
from optsweep_db.store import CellProgress, Store, update_standings
from optsweep_db.tables import standings, strays, sweeps


class Stray(NamedTuple):
    """An imported batch that waits for the runs before it."""

    cell: str
    first: int
    stop: int
    id: int


class Imports:
    """Those of one sweep."""

    def __init__(self, store: Store, sweep: str) -> None:
        self._store = store
        self._database = store.database
        self._sweep = sweep

    def strays(self) -> list[Stray]:
        query = sa.select(*strays.c[Stray._fields]).where(strays.c.sweep == self._sweep)
        return list(map(Stray._make, self._store.rows(query)))

    def load(self, waiting: Sequence[Stray]) -> Iterator[StoredBatch]:
        query = sa.select(*strays.c[StoredBatch._fields])
        for stray in waiting:
            rows = self._store.rows(query.where(strays.c.id == stray.id))
            yield from map(StoredBatch._make, rows)

    def keep(self, batches: Sequence[StoredBatch]) -> None:
        rows = [batch._asdict() | {"sweep": self._sweep} for batch in batches]
        with self._database.write() as connection:
            connection.execute(self._store.insert_missing(strays), rows)

    def drop(self, waiting: Sequence[Stray]) -> None:
        for stray in waiting:
            with self._database.write(freeing=True) as connection:
                connection.execute(strays.delete().where(strays.c.id == stray.id))

    def reserve(self, ids: Sequence[str]) -> None:
        """Add cells to the sweep, with no runs, so that they are not discarded."""
        if ids:
            with self._database.write() as connection:
                self._store.enrol(connection, self._sweep, ids, 0)

    def go_on_from(self, earlier: Timeline) -> None:
        """Give the sweep the date and the working time of an earlier attempt."""
        own = sweeps.update().where(sweeps.c.id == self._sweep)
        values = {"created": earlier.created, "seconds_worked": earlier.seconds_worked}
        with self._database.write() as connection:
            connection.execute(own, values)

    def finish(
        self,
        plan: Plan,
        trusted: bool,
        changed: Mapping[tuple[str, str], CellProgress],
        summary: Mapping[str, Any],
    ) -> None:
        """Make these the sweep's cells, in place of any others, and give it their code."""
        ids = self._store.listed({entry.cell.id for entry in plan.everything})
        others = standings.c.sweep == self._sweep, standings.c.cell.not_in(ids)
        with self._database.write() as connection:
            self._store.replan(connection, self._sweep, plan)
            connection.execute(standings.delete().where(*others))
            code.write(connection, self._sweep, plan.code, trusted)
            update_standings(connection, changed)
            if summary:
                origins = [origin.model_dump(mode="json") for origin in summary["origins"]]
                values = {**summary, "origins": json.dumps(origins)}
                connection.execute(sweeps.update().where(sweeps.c.id == self._sweep), values)
