"""One suite for both databases."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from optsweep import OptsweepError, Spec
from optsweep.codec import StoredBatch
from optsweep.service_errors import Conflict, DiskFull, NotFound, Unavailable
from optsweep.spec.plan import plan
from optsweep.statistics.tally import Tally
from optsweep_db import tables
from optsweep_db.database import Database, Superseded
from optsweep_db.store import CellProgress, Store


@pytest.fixture
def store(database_url):
    with closing(Database(database_url)) as database:
        database.take()
        yield Store(database)


def create(store, id, key=None, **spec):
    planned = plan(Spec.check({"method": "gd", "function": "ackley", "m": 2} | spec))
    store.create(id, planned, 100, key)
    return planned


def batch(cell, first, stop, size=10):
    arrays = (bytes([k]) * size for k in range(4))
    return StoredBatch(cell, first, stop, 2, "machine", "1.0", *arrays)


def test_the_migrations_make_the_declared_tables(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_plan_comes_back_to_the_last_bit(store):
    grid = {"lr": [0.1 + 0.2, 1e-300, 1.0], "optimizer": ["sgd", "adam"]}
    planned = create(store, "a", name="<b>'é😀%", grid=grid, seed=2**64 - 1)
    back = store.plan("a")
    assert back.spec == planned.spec
    assert [(e.cell.model_dump_json(), e.cell.id, e.cell.shape, e.axes) for e in back.entries] == [
        (e.cell.model_dump_json(), e.cell.id, e.cell.shape, e.axes) for e in planned.entries
    ]
    assert store.summary("a").name == "<b>'é😀%"


def test_a_cell_keeps_its_id_under_a_newer_engine(store, monkeypatch):
    id = create(store, "a").entries[0].cell.id
    monkeypatch.setattr("optsweep.core.cell._hash", lambda text: "other")
    assert store.plan("a").entries[0].cell.id == id


def test_saving_twice_stores_once(store):
    cell = create(store, "a").entries[0].cell.id
    standing = CellProgress(100, 0, None, Tally(runs=8, gradients=2**55, cpu_seconds=0.1))
    for _ in range(2):
        store.save([batch(cell, 0, 8)], {("a", cell): standing}, {"a": {"runs_done": 8}})
    assert list(store.batches({cell: range(100)})) == [batch(cell, 0, 8)]
    assert store.standings("a") == {cell: standing}
    assert store.stored([cell, "other"]) == {cell: 8}


def test_a_save_is_all_or_nothing(store):
    cell = create(store, "a").entries[0].cell.id
    with pytest.raises(sa.exc.IntegrityError):
        store.save([batch(cell, 0, 8)], {}, {"a": {"status": None}})
    assert store.stored([cell]) == {}


def test_batches_come_in_order_and_only_as_asked(store):
    a, b = (entry.cell.id for entry in create(store, "a", m=[1, 2]).entries)
    store.save([batch(c, k, k + 8, 2**20) for k in range(0, 80, 8) for c in (a, b)], {}, {})
    found = list(store.batches({b: range(7, 17), a: range(80)}, ("hits",)))
    expected = [(b, 0), (b, 8), (b, 16), *((a, k) for k in range(0, 80, 8))]
    assert [(each.cell, each.first) for each in found] == expected
    assert {(each.hits, each.size) for each in found} == {(b"\1" * 2**20, 2**20)}


def test_deleting_keeps_shared_cells_and_stops_a_reader(store):
    own, shared = (entry.cell.id for entry in create(store, "a", m=[1, 2]).entries)
    create(store, "b", m=2)
    store.save([batch(c, k, k + 8, 2**21) for k in (0, 8) for c in (own, shared)], {}, {})
    reader = store.batches({own: range(16)})
    next(reader)
    assert store.delete("a") == [own]
    store.discard()
    assert store.stored([own, shared]) == {shared: 16}
    for read in (lambda: next(reader)), (lambda: store.summary("a")), (lambda: store.plan("\0")):
        with pytest.raises(NotFound):
            read()


def test_32_submissions_at_once_and_one_for_each_key(store):
    with ThreadPoolExecutor(32) as threads:
        list(threads.map(lambda k: create(store, f"s{k}", key=str(k // 2)), range(32)))
    assert store.summaries(5, 14).total == 16
    assert len(store.summaries(5, 14).items) == 2


def test_many_may_open_a_new_database_but_one_writes(database_url):
    with ThreadPoolExecutor(4) as threads:
        first, second, *others = threads.map(Database, [database_url] * 4)
    first.take()
    with pytest.raises(Conflict, match="another optsweep server"):
        second.take()
    first.close()
    others[0].take()
    for database in second, *others:
        database.close()


def test_a_newer_database_is_left_alone(store, database_url):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(OptsweepError, match="newer optsweep"):
        Database(database_url)


@pytest.mark.parametrize(
    "url", ["mysql://x", "sqlite://", "sqlite:///:memory:", "a.db", "postgresql://x:y/z"]
)
def test_a_bad_address_is_explained(url):
    with pytest.raises(OptsweepError, match="OPTSWEEP_DB"):
        Database(url)


def test_a_full_sqlite_says_so_and_deleting_frees_the_space(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/full.db")) as database:
        database.take()
        store = Store(database)
        cell = create(store, "a").entries[0].cell.id
        store.save([batch(cell, 0, 8, 2**20)], {}, {})
        with database.write() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
        with pytest.raises(DiskFull, match="disk is full"):
            store.save([batch(cell, 8, 16, 2**20)], {}, {})
        assert store.stored([cell]) == {cell: 8}
        store.delete("a")
        store.discard()
    assert (tmp_path / "full.db").stat().st_size < 2**20


def test_a_live_sqlite_is_backed_up_and_restored_as_documented(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/live.db")) as database:
        database.take()
        create(Store(database), "a")
        with closing(sqlite3.connect(tmp_path / "live.db")) as operator:
            operator.execute(f"VACUUM INTO '{tmp_path}/backup.db'")
    with closing(Database(f"sqlite:///{tmp_path}/backup.db")) as restored:
        assert Store(restored).unfinished() == ["a"]
        with restored.read() as connection:
            assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_the_writer_outlasts_postgres_but_yields_to_a_successor(postgres):
    url = postgres.new_database().replace("postgresql:", "postgres:")
    with closing(Database(url)) as first, closing(Database(url)) as second:
        first.take()
        postgres.crash()
        with pytest.raises(Unavailable):
            create(Store(first), "a")
        assert not first.reachable()
        postgres.start()
        create(Store(first), "a")
        postgres.crash()
        postgres.start()
        second.take()
        with pytest.raises(Superseded):
            create(Store(first), "b")
