"""One suite for both databases."""

import itertools
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from optsweep import OptsweepError, Spec
from optsweep.codec import StoredBatch
from optsweep.planning.plan import plan
from optsweep.service_errors import Conflict, DiskFull, NotFound, Unavailable
from optsweep.statistics.tally import Tally
from optsweep_db import tables
from optsweep_db.database import Database, Superseded
from optsweep_db.store import CellProgress, Store
from optsweep_services.reading import read_runs
from tests.servers import isolated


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
    methods = [{"name": "peds", "N": [2, 4], "grid": {"projector": ["mean", 2]}}, "gd", "cma_es"]
    functions = ["ackley", {"expression": "sum(x^2)", "bounds": [[0, 1], [0, 2]], "minimum": 0}]
    planned = create(
        store,
        "a",
        method=methods,
        function=functions,
        steps=[1, 2],
        name="<b>'é😀%",
        grid=grid,
        seed=2**64 - 1,
    )
    back = store.plan("a")
    assert back.spec == planned.spec
    assert back.entries == planned.entries
    assert repr(back.entries) == repr(planned.entries)  # 1 is not 1.0, and keys have an order.
    assert store.summary("a").name == "<b>'é😀%"


def test_a_cell_keeps_its_id_under_a_newer_engine(store, monkeypatch):
    id = create(store, "a").entries[0].cell.id
    monkeypatch.setattr("optsweep.core.cell._hash", lambda settings: "other")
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


def test_deleting_keeps_shared_cells(store):
    own, shared = (entry.cell.id for entry in create(store, "a", m=[1, 2]).entries)
    create(store, "b", m=2)
    store.save([batch(c, k, k + 8, 2**21) for k in (0, 8) for c in (own, shared)], {}, {})
    assert store.delete("a") == [own]
    store.discard()
    assert store.stored([own, shared]) == {shared: 16}
    for read in (lambda: store.summary("a")), (lambda: store.plan("\0")):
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


@pytest.mark.parametrize("lost", ["all", "the last cell", "the last runs"])
def test_a_reader_gets_all_its_runs_or_an_error(store, lost, monkeypatch):
    monkeypatch.setattr("optsweep_db.store._IDS", 1)
    ids = [entry.cell.id for entry in create(store, "a", m=[1, 2, 3]).entries]
    store.save([batch(cell, k, k + 8) for k in (0, 8) for cell in ids], {}, {})
    reader = read_runs(store, dict.fromkeys(ids, range(3, 16)), ())
    assert next(reader).runs.first == 3
    last = tables.batches.c.cell == ids[-1]
    which = {"all": sa.true(), "the last cell": last, "the last runs": tables.batches.c.first == 8}
    with store.database.write() as connection:
        connection.execute(tables.batches.delete().where(which[lost]))
    with pytest.raises(NotFound, match="deleted while"):
        list(reader)


def test_deleting_takes_small_steps_and_a_cell_taken_up_meanwhile_has_no_gap(store, monkeypatch):
    cell = create(store, "a").entries[0].cell.id
    store.save([batch(cell, k, k + 1, 2**19) for k in range(10)], {}, {})
    store.delete("a")
    write, steps = store.database.write, itertools.count()

    def meanwhile(freeing=False):
        if freeing and next(steps) == 2:
            create(store, "b")
        return write(freeing)

    monkeypatch.setattr(store.database, "write", meanwhile)
    store.discard()
    assert [each.first for each in store.batches({cell: range(10)})] == list(range(6))


ON_A_FULL_DISK = """
import shutil, subprocess, sys
from contextlib import closing, suppress
from pathlib import Path
from tests.db.test_store import Database, DiskFull, Store, batch, create

folder, filler = Path(sys.argv[1]), sys.argv[2]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200M", "tmpfs", folder], check=True)
with closing(Database(f"sqlite:///{folder}/a.db")) as database:
    database.take()
    store = Store(database)
    older, newer = (create(store, id, m=m).entries[0].cell.id for id, m in [("a", 1), ("b", 2)])
    with suppress(DiskFull):
        for k in range(120 if filler == "another program" else 1000):
            store.save([batch(older if k < 60 else newer, k, k + 1, 2**18)], {}, {})
    kept = store.stored([newer])
with suppress(OSError):
    (folder / "filler").write_bytes(bytes(10**8))
assert shutil.disk_usage(folder).free == 0
with closing(Database(f"sqlite:///{folder}/a.db")) as database:
    database.take()
    store = Store(database)
    store.delete("a")
    store.discard()
    assert store.stored([older, newer]) == kept
    assert (folder / "a.db.reserve").exists()
    assert shutil.disk_usage(folder).free > 40e6
    create(store, "c")
"""


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["the database", "another program"])
def test_deleting_works_on_a_disk_with_no_byte_free(tmp_path, filler):
    subprocess.run(
        [*isolated("--mount"), sys.executable, "-c", ON_A_FULL_DISK, tmp_path, filler], check=True
    )
