"""Each archive in `released/` holds a database that a release wrote, and that release's exports."""

import zipfile
from pathlib import Path

import pytest

from tests.servers import Server


@pytest.mark.parametrize(
    "archive",
    sorted(Path(__file__).with_name("released").glob("*.zip")),
    ids=lambda path: path.stem,
)
def test_what_a_release_stored_opens_whole(archive, tmp_path):
    with zipfile.ZipFile(archive) as files:
        files.extractall(tmp_path)
    with Server(tmp_path, ready=False, cpus=0) as server, server.client() as client:
        (listed,) = client.sweeps()
        sweep = client.sweep(listed.id)
        for table in ("cells", "runs", "trajectories"):
            exported = b"".join(sweep.stream("csv", table=table))
            assert exported == (tmp_path / f"{table}.csv").read_bytes()

        replay = sweep.replay(method="sa_peds", function="ackley", index=2)
        assert archive.stem in replay.stored_by
        assert replay.difference < 1e-9  # Not 0, as this may be another kind of CPU.
