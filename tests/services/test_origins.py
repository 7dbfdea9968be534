"""Which file runs came from, also where 0.3.0 kept that after the name of their machine."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing

from optsweep.archive.reading import Archive
from optsweep.client.settings import Settings
from optsweep_db.imports import Imports
from optsweep_services.service import Service
from tests.services.test_archives import rezipped
from tests.services.test_upgrade import RELEASED, copy_to_postgres

FILE = "100%, imported from é.optsweep"
ORIGIN = {"part": [2, 3], "ended": True, "file": FILE, "version": "0.3.0"}
COLUMNS = "cell, first, stop, checkpoints, machine, version, metrics, hits, final_x, trajectory"


def test_the_migration_parts_the_file_from_the_machine(database_url, tmp_path):
    with zipfile.ZipFile(RELEASED / "0.3.0.zip") as files:
        files.extract("optsweep.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "optsweep.db")) as old, old:
        (sweep,) = old.execute("SELECT id FROM sweeps WHERE name = 'gap'").fetchone()
        cells = [cell for (cell,) in old.execute("SELECT DISTINCT cell FROM batches")][:2]
        (machine,) = old.execute("SELECT machine FROM batches").fetchone()
        both = f"{machine}, imported from {FILE}"
        old.execute("UPDATE batches SET machine = ? WHERE cell = ?", (both, cells[0]))
        copy = f"INSERT INTO strays (sweep, {COLUMNS}) SELECT ?, {COLUMNS} FROM batches"
        old.execute(f"{copy} WHERE cell = ?", (sweep, cells[0]))
        values = json.dumps([ORIGIN]), sweep
        old.execute("UPDATE sweeps SET status = 'cancelled', origins = ? WHERE id = ?", values)
    settings = Settings(home=tmp_path)
    if not database_url.startswith("sqlite"):
        copy_to_postgres(tmp_path / "optsweep.db", database_url)
        settings = Settings(home=tmp_path, db=database_url)

    with Service(settings) as service:
        batches = service.store.batches(dict.fromkeys(cells, range(1)))
        assert [(b.machine, b.imported_from) for b in batches] == [(machine, FILE), (machine, None)]
        imports = Imports(service.store, sweep)
        strays = imports.load(imports.strays())
        assert {(b.machine, b.imported_from) for b in strays} == {(machine, FILE)}
        info = service.sweep(sweep)
    assert info.parts_missing == [1, 3]
    assert info.origin.startswith(f"Imported from {FILE}, written by optsweep 0.3.0")


def test_a_file_of_format_1_with_runs_that_were_imported_before_gives_their_machine():
    with zipfile.ZipFile(RELEASED / "0.3.0.zip") as files:
        content = files.read("gap/sweep.optsweep")

    def passed_on(member, data):
        old = b'", "version"'
        return data.replace(old, b", imported from a.optsweep" + old) if member == "runs" else data

    again = rezipped(content, passed_on)
    assert b"imported from a.optsweep" in again
    first, second = (list(Archive(io.BytesIO(each), "").batches()) for each in (content, again))
    assert first == second
