"""Export and import, through a server, beside copying the same bytes to the same disk."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.harness import databases, growth, row, service, table
from optsweep.core.files import write_whole

SPEC = {"method": "sa_peds", "function": "ackley", "m": 2, "N": 4, "steps": 40}


def measured(host, work):
    """Return the seconds, and the megabytes that the server and this client gained."""
    with growth(psutil.Process(host.process.pid)) as server, growth(psutil.Process()) as own:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began, f"{server[0]:.0f}, {own[0]:.0f}"


def copy(path):
    with path.open("rb") as file:
        write_whole(path.with_name("copy"), iter(partial(file.read, 2**20), b"")).unlink()


table("Archives", "database", "runs", "MB", "what", "seconds", "beside a copy", "MB gained")
for name, settings in databases():
    with service(**settings) as (host, client), TemporaryDirectory() as folder:
        path = Path(folder) / "a.optsweep"
        for cells, runs in (100, 1000), (100, 10_000), (10_000, 100):
            grid = {"lr": {"log": [0.01, 1], "num": cells}}
            sweep = client.submit(SPEC, grid=grid, runs=runs).wait(progress=False)
            steps = {"export": measured(host, partial(sweep.export, path))}
            sweep.delete()
            for what in "import", "import again":
                steps[what] = measured(host, partial(client.import_archive, path))
            assert sweep.runs_done == cells * runs
            sweep.delete()
            base, size = measured(host, partial(copy, path))[0], f"{path.stat().st_size / 1e6:,.0f}"
            for what, (seconds, gained) in steps.items():
                figures = f"{seconds:.2f}", f"{seconds / base:.1f}×", gained
                row(name, f"{cells:,} × {runs:,}", size, what, *figures)
