"""Each archive in `released/` holds a database that a release wrote, and that release's exports.

The exports of a sweep that has a name are in a folder of that name.
"""

import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
from alembic import command, config

from optsweep import OptsweepError, SpecError
from optsweep_db.database import _engine
from tests.servers import Server

RELEASED = Path(__file__).with_name("released")


def opened(release, folder, database_url="sqlite"):
    with zipfile.ZipFile(RELEASED / f"{release}.zip") as files:
        files.extractall(folder)
    if database_url.startswith("sqlite"):
        return Server(folder, ready=False, cpus=0)
    copy_to_postgres(folder / "optsweep.db", database_url)
    return Server(folder, ready=False, cpus=0, db=database_url)


def copy_to_postgres(file, url):
    """Give Postgres the same rows under the same revision of the schema."""
    with closing(sqlite3.connect(file)) as source, _engine(url).begin() as target:
        settings = config.Config(attributes={"connection": target})
        settings.set_main_option("script_location", "optsweep_db:migrations")
        command.upgrade(settings, *source.execute("SELECT * FROM alembic_version").fetchone())
        (tables := sa.MetaData()).reflect(target)
        source.row_factory = sqlite3.Row
        for table in tables.sorted_tables:
            rows = list(map(dict, source.execute(f"SELECT * FROM {table.name}")))
            if rows and table.name != "alembic_version":
                target.execute(table.insert(), rows)


@pytest.mark.parametrize("release", [path.stem for path in sorted(RELEASED.glob("*.zip"))])
def test_what_a_release_stored_opens_whole(release, database_url, tmp_path):
    with opened(release, tmp_path, database_url) as server, server.client() as client:
        sweeps = client.sweeps()
        assert len(sweeps) == len(list(tmp_path.rglob("cells.csv")))
        for listed in sweeps:
            folder = tmp_path / listed.name if sweeps[1:] else tmp_path
            for table in ("cells", "runs", "trajectories"):
                exported = b"".join(client.sweep(listed.id).stream("csv", table=table))
                then = pd.read_csv(folder / f"{table}.csv", dtype=str)
                now = pd.read_csv(io.BytesIO(exported), dtype=str)
                pd.testing.assert_frame_equal(now[then.columns], then)


def test_the_sweeps_of_0_2_0_keep_their_rule_and_say_how_they_replay(tmp_path):
    with opened("0.2.0", tmp_path) as server, server.client() as client:
        sweeps = {listed.name: client.sweep(listed.id) for listed in client.sweeps()}
        particles = sweeps["particles"]
        assert particles.spec["success"] == {"distance": 0.5, "judge": "any"}
        assert particles.grid().notes[0] == "Success: distance ≤ 0.5 at any particle"
        stored = pd.read_csv(tmp_path / "particles/runs.csv")
        assert particles.cells(distance=2)["successes"].sum() == (stored.final_distance <= 2).sum()
        with pytest.raises(SpecError, match="stored before version"):
            particles.cells(judge="result")

        same = particles.replay(method="sa_peds", function="ackley", index=2)
        assert "0.2.0" in same.stored_by
        assert same.difference < 1e-9  # Not 0, as this may be another kind of CPU.
        fled = sweeps["eggholder"].replay(method="cbo")
        assert "final_x" in fled.differs_in
        assert "the method cbo" in fled.changed[0]
        with pytest.raises(OptsweepError, match="himmelblau comes from a plug-in"):
            sweeps["plugin"].replay()
