"""Every query. The same ones serve SQLite and Postgres."""

import itertools
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pydantic_core
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from optsweep.client.schemas import UNFINISHED, SweepSummary
from optsweep.codec import PARTS, Part, StoredBatch
from optsweep.core.cell import Cell
from optsweep.core.criterion import Criterion
from optsweep.core.schema import Page
from optsweep.service_errors import NotFound
from optsweep.spec.model import Spec
from optsweep.spec.plan import Plan, PlannedCell
from optsweep.statistics.tally import Tally
from optsweep_db.database import Database
from optsweep_db.tables import batches, cells, plans, standings, sweeps

#: The most ids in one statement, and the most bytes of batches fetched at once.
_IDS, _PAGE_BYTES = 1000, 8 * 2**20


class CellProgress(NamedTuple):
    """Where one sweep stands with one cell. It sees the cell's runs 0 to `tally.runs - 1`."""

    #: The runs that it should have. With adaptive repeats, the count at the next look.
    wanted: int
    reused: int
    error: str | None
    tally: Tally


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    def summary(self, sweep: str) -> SweepSummary:
        return _summary(self._of(sweep, sweeps.select().where(sweeps.c.id == sweep))[0])

    def summaries(self, limit: int, offset: int) -> Page[SweepSummary]:
        """Sweeps, newest first."""
        newest = sweeps.select().order_by(sweeps.c.created.desc(), sweeps.c.id)
        items = [_summary(row) for row in self._all(newest.limit(limit).offset(offset))]
        return Page[SweepSummary](items=items, total=sum(self.counts().values()))

    def counts(self) -> dict[str, int]:
        """The number of sweeps with each status."""
        return dict(self._all(sa.select(sweeps.c.status, sa.func.count()).group_by("status")))

    def unfinished(self) -> list[str]:
        query = sa.select(sweeps.c.id).where(sweeps.c.status.in_(UNFINISHED)).order_by("created")
        return [row.id for row in self._all(query)]

    def spec(self, sweep: str) -> dict[str, Any]:
        return json.loads(
            self._of(sweep, sa.select(plans.c.spec).where(plans.c.sweep == sweep))[0].spec
        )

    def notes(self, sweep: str) -> list[str]:
        return json.loads(self._of(sweep, sweeps.select().where(sweeps.c.id == sweep))[0].notes)

    def plan(self, sweep: str) -> Plan:
        """The plan as it was submitted, whatever has become of the code since."""
        row = self._of(sweep, plans.select().where(plans.c.sweep == sweep))[0]
        used = sa.select(cells).join(standings).where(standings.c.sweep == sweep)
        shared: dict[str, Any] = {}
        known = {id: _cell(id, definition, shared) for id, definition in self._of(sweep, used)}
        criteria = {
            (label, m): Criterion(**criterion) for label, m, criterion in json.loads(row.criteria)
        }
        entries = [
            PlannedCell(known[id], axes, criteria[axes["function"], axes["m"]])
            for id, axes in pydantic_core.from_json(row.entries)
        ]
        return Plan(Spec.check(json.loads(row.spec)), entries)

    def standings(self, sweep: str) -> dict[str, CellProgress]:
        columns = standings.c["cell", "wanted", "reused", "error", *Tally._fields]
        rows = self._of(sweep, sa.select(*columns).where(standings.c.sweep == sweep))
        return {row[0]: CellProgress(row[1], row[2], row[3], Tally._make(row[4:])) for row in rows}

    def stored(self, ids: Iterable[str]) -> dict[str, int]:
        """The number of runs of each of these cells that has any."""
        query = sa.select(batches.c.cell, sa.func.max(batches.c.stop)).group_by("cell")
        pages = (self._all(query.where(batches.c.cell.in_(some))) for some in _chunks(ids))
        return dict(itertools.chain.from_iterable(pages))

    def batches(
        self, spans: Mapping[str, range], parts: Sequence[Part] = PARTS
    ) -> Iterator[StoredBatch]:
        """The batches that overlap each cell's span of runs, in the order of `spans`, then of runs.

        No connection is held between pages, so a slow reader blocks nothing.
        """
        head = batches.c["cell", "first", "stop", "checkpoints", "machine", "version"]
        arrays = [batches.c[part] if part in parts else sa.literal(b"") for part in PARTS]
        query = sa.select(batches.c.id, *head, *arrays)
        for ids in self._pages(spans, parts):
            rows = {row[0]: row[1:] for row in self._all(query.where(batches.c.id.in_(ids)))}
            if len(rows) < len(ids):
                raise NotFound("the sweep was deleted while it was being read")
            yield from (StoredBatch._make(rows.pop(id)) for id in ids)

    def _pages(self, spans: Mapping[str, range], parts: Sequence[Part]) -> Iterator[list[int]]:
        size = sum((sa.func.length(batches.c[part]) for part in parts), start=sa.literal(0))
        index = sa.select(*batches.c["cell", "first", "stop", "id"], size)
        for some in _chunks(cell for cell, span in spans.items() if span):
            order = {cell: k for k, cell in enumerate(some)}
            query = index.where(
                batches.c.cell.in_(some),
                batches.c.first < max(spans[cell].stop for cell in some),
                batches.c.stop > min(spans[cell].start for cell in some),
            )
            rows = sorted(self._all(query), key=lambda row: (order[row[0]], row[1]))
            page: list[int] = []
            filled = 0
            for cell, first, stop, id, length in rows:
                if first < spans[cell].stop and stop > spans[cell].start:
                    if page and (filled + length > _PAGE_BYTES or len(page) == _IDS):
                        yield page
                        page, filled = [], 0
                    page.append(id)
                    filled += length
            if page:
                yield page

    def create(self, sweep: str, plan: Plan, wanted: int, key: str | None) -> str:
        """Store a new sweep and return its id, or that of the sweep that has this `key` already."""
        distinct = {entry.cell.id: entry.cell for entry in plan.entries}
        definitions = [{"id": id, "definition": c.model_dump_json()} for id, c in distinct.items()]
        entries = pydantic_core.to_json([(entry.cell.id, entry.axes) for entry in plan.entries])
        criteria = {(e.axes["function"], e.axes["m"]): e.criterion for e in plan.entries}
        ruled = pydantic_core.to_json(
            [(*place, criterion) for place, criterion in criteria.items()]
        )
        row = {
            "id": sweep,
            "idempotency_key": key,
            "name": plan.spec.name,
            "status": "queued",
            "runs_total": len(distinct) * plan.spec.most_runs,
            "runs_done": 0,
            "runs_reused": 0,
            "cells_total": len(distinct),
            "cells_failed": 0,
            "created": time.time(),
            "notes": json.dumps(plan.notes),
        }
        spec = plan.spec.model_dump_json(exclude_none=True)
        texts = {"spec": spec, "entries": entries.decode(), "criteria": ruled.decode()}
        with self.database.write() as connection:
            twin = sa.select(sweeps.c.id).where(sweeps.c.idempotency_key == key)
            if key is not None and (earlier := connection.scalar(twin)):
                return earlier
            connection.execute(sweeps.insert(), row)
            connection.execute(plans.insert(), {"sweep": sweep, **texts})
            connection.execute(self._insert_missing(cells), definitions)
            connection.execute(
                standings.insert(),
                [{"sweep": sweep, "cell": id, "wanted": wanted} for id in distinct],
            )
        return sweep

    def save(
        self,
        new: Sequence[StoredBatch],
        changed: Mapping[tuple[str, str], CellProgress],
        summaries: Mapping[str, Mapping[str, Any]],
    ) -> None:
        """Store batches together with the totals that count them. Saving twice does no harm."""
        rows = [
            {"s": sweep, "c": cell, "wanted": wanted, "reused": reused, "error": error}
            | tally._asdict()
            for (sweep, cell), (wanted, reused, error, tally) in changed.items()
        ]
        with self.database.write() as connection:
            if new:
                connection.execute(self._insert_missing(batches), [b._asdict() for b in new])
            if rows:
                connection.execute(_UPDATE_STANDING, rows)
            for sweep, values in summaries.items():
                connection.execute(_UPDATE_SWEEP, {"s": sweep, **values})

    def cancel(self, sweep: str) -> None:
        unfinished = _UPDATE_SWEEP.where(sweeps.c.status.in_(UNFINISHED))
        with self.database.write() as connection:
            connection.execute(
                unfinished.values(status="cancelled", finished=time.time()), {"s": sweep}
            )

    def reopen(self, sweep: str) -> None:
        """Queue a cancelled or failed sweep again, and forget its errors."""
        stopped = _UPDATE_SWEEP.where(sweeps.c.status.in_(["cancelled", "failed"]))
        afresh = stopped.values(status="queued", finished=None, error=None, cells_failed=0)
        with self.database.write() as connection:
            if connection.execute(afresh, {"s": sweep}).rowcount:
                own = standings.update().where(standings.c.sweep == sweep)
                connection.execute(own.where(standings.c.error.is_not(None)).values(error=None))

    def delete(self, sweep: str) -> list[str]:
        """Delete a sweep, and return the cells that no sweep uses now. `discard` frees those."""
        with self.database.write() as connection:
            connection.execute(sweeps.delete().where(sweeps.c.id == sweep))
            return list(connection.scalars(sa.select(cells.c.id).where(_UNUSED)))

    def discard(self) -> None:
        """Delete the cells that no sweep uses, a few at a time so that other writes get a turn."""
        unused = [row.id for row in self._all(sa.select(cells.c.id).where(_UNUSED))]
        for some in _chunks(unused, 100):
            with self.database.write() as connection:
                connection.execute(cells.delete().where(cells.c.id.in_(some), _UNUSED))

    def _insert_missing(self, table: sa.Table) -> sa.Insert:
        dialect = sqlite if self.database.sqlite else postgresql
        return dialect.insert(table).on_conflict_do_nothing()

    def _all(self, query: sa.Executable) -> Sequence[Any]:
        with self.database.read() as connection:
            return connection.execute(query).all()

    def _of(self, sweep: str, query: sa.Executable) -> Sequence[Any]:
        """Rows that every sweep has."""
        # Postgres refuses even to compare with text that holds a NUL.
        if sweep.isalnum() and (rows := self._all(query)):
            return rows
        raise NotFound(f"there is no sweep {sweep[:60]!r}")


_UNUSED = ~sa.exists().where(standings.c.cell == cells.c.id)
_UPDATE_SWEEP = sweeps.update().where(sweeps.c.id == sa.bindparam("s"))
_UPDATE_STANDING = standings.update().where(
    standings.c.sweep == sa.bindparam("s"), standings.c.cell == sa.bindparam("c")
)


def _summary(row: Any) -> SweepSummary:
    return SweepSummary.model_validate(row._asdict())


def _cell(id: str, definition: str, shared: dict[str, Any]) -> Cell:
    fields = pydantic_core.from_json(definition)
    # Most cells of a sweep have the same landscape and start: keep one copy of each.
    keys = {name: repr(fields[name]) for name in ("landscape", "start")}
    cell = Cell.model_validate(fields | {n: shared[k] for n, k in keys.items() if k in shared})
    shared.update({key: getattr(cell, name) for name, key in keys.items()})
    vars(cell)["id"] = id  # A newer engine would work out another.
    return cell


def _chunks(ids: Iterable[str], size: int = _IDS) -> Iterator[list[str]]:
    rest = iter(ids)
    while some := list(itertools.islice(rest, size)):
        yield some
