"""Reading results: every view, chart and export, on a small sweep and on one of a million runs."""

import statistics
import tempfile
import time

import psutil

from benchmarks.harness import databases, growth, row, table
from tests.servers import Server

#: 100 cells. On the quadratic most runs reach most targets, which is the ECDF's worst case.
SPEC = {
    "method": ["restart", "sa_peds"],
    "function": ["ackley", "quadratic"],
    "m": [1, 2, 3, 4, 5],
    "N": [1, 2, 3, 4, 5],
    "grid": {"optimizer": "sgd", "lr": 0.5},
    "steps": 40,
}
SMALL, LARGE = 100, 10_000
ONE_PANEL_ROW = "N=4&function=quadratic"
RUN = "cells/{cell}/runs/7"

VIEWS = {
    "success grid": "grid",
    "cells": "cells",
    "grid, changed criterion": "grid?gap=0.001",
    "cells, changed criterion": "cells?gap=0.001",
    "ERT grid with bootstrap": "grid?metric=ert",
    "median gap grid": "grid?metric=final_gap",
    "grid, best over N": "grid?best_over=N",
    "ECDF": "ecdf",
    "convergence": "convergence",
    "comparison": "comparison",
    "100 failed runs": "cells/{cell}/runs?outcome=failure",
    "a run": RUN,
    "replay": f"{RUN}/replay",
    "heatmap chart": "charts/heatmap",
    "curves chart": "charts/curves",
    "scaling chart": "charts/scaling",
    "ECDF chart": "charts/ecdf",
    "convergence chart": f"charts/convergence?{ONE_PANEL_ROW}",
    "comparison chart": "charts/comparison",
    "paths chart": f"{RUN}/charts/paths",
    "trajectory chart": f"{RUN}/charts/trajectory",
}
EXPORTS = {
    "cells, CSV": "export?format=csv",
    "cells, Parquet": "export?format=parquet",
    "runs, CSV": "export?format=csv&table=runs",
    "runs, Parquet": "export?format=parquet&table=runs",
    "trajectories, CSV": "export?format=csv&table=trajectories",
    "trajectories, Parquet": "export?format=parquet&table=trajectories",
    "IOHprofiler": "export?format=iohprofiler",
    "LaTeX": "export?format=latex",
    "HTML report": "export?format=html",
    "heatmap, PNG": "charts/heatmap?format=png",
}


def fetch(http, sweep, cell, path):
    """Return the seconds that a download takes, and its bytes."""
    began = time.perf_counter()
    with http.stream("GET", f"/v1/sweeps/{sweep}/{path.format(cell=cell)}") as response:
        size = sum(map(len, response.raise_for_status().iter_raw()))
    return time.perf_counter() - began, size


def reading(name, **settings):
    with tempfile.TemporaryDirectory() as home:
        with Server(home, **settings) as server, server.client() as client:
            sweeps = [client.submit(**SPEC, runs=n).wait(progress=False) for n in (SMALL, LARGE)]
            places = [(sweep.id, sweep.cell_records()[0]["id"]) for sweep in sweeps]
        sizes = [f"{100 * runs:,} runs" for runs in (SMALL, LARGE)]
        # A new server has neither libraries loaded nor freed memory that could hide an export's.
        with Server(home, **settings) as server, server.http() as http:
            table(f"Exports, {name}", "export", *sizes, "size", "server's growth so far")
            with growth(psutil.Process(server.process.pid)) as grown:
                for label, path in EXPORTS.items():
                    (small, _), (large, size) = (fetch(http, *place, path) for place in places)
                    figures = f"{size / 1e6:,.2f} MB", f"{grown[0]:.0f} MB"
                    row(label, f"{small:.2f} s", f"{large:.2f} s", *figures)
            table(f"Views, {name} (median of 3)", "view", *sizes)
            for label, path in VIEWS.items():
                times = [[fetch(http, *place, path)[0] for _ in range(3)] for place in places]
                row(label, *(f"{1000 * statistics.median(some):,.0f} ms" for some in times))


if __name__ == "__main__":
    for database, own in databases():
        reading(database, **own)
