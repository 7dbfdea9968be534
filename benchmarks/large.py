"""Sweeps that are large or long: what they cost the server, and what they cost the others.

python -m benchmarks.large [cells] [behind] [deleting]
"""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

import psutil

from benchmarks.harness import databases, growth, row, run_parts, service, sweep_seconds, table
from tests.servers import Server, until

SMALL = {"method": "sa_peds", "function": "ackley", "m": 2, "N": 8, "runs": 8}
AXIS = {"log": [0.001, 1], "num": 316}
#: About 100,000 cells each.
LARGE = {
    "`lr` by `sigma`": {"grid": {"lr": AXIS, "sigma": AXIS}},
    "`m` by `N`": {"m": [*range(1, 317)], "N": [*range(1, 317)]},
}
LONG = {
    "20,000 runs of 100,000 steps": {
        "grid": {"lr": [0.01, 0.03, 0.1, 0.3]},
        "runs": 5000,
        "steps": 10**5,
    },
    "runs of 30 million steps": {"method": "gd", "m": [2, 3, 4], "steps": 3 * 10**7},
}


def cells():
    for name, settings in databases():
        for axes, spec in LARGE.items():
            table(f"100,000 cells, {axes}, on {name}", "request", "takes", "server's growth")
            with TemporaryDirectory() as home:
                large_sweep(home, settings, SMALL | {"runs": 1, "steps": 1} | spec)


def large_sweep(home, settings, spec):
    with Server(home, **settings) as server, server.client() as client:
        server.dashboard()
        sweep_seconds(client, **SMALL)
        with growth(psutil.Process(server.process.pid)) as grown:
            began = time.perf_counter()
            sweep = client.submit(spec)
            row("submitting", f"{time.perf_counter() - began:.1f} s", f"{grown[0]:.0f} MB")
        until(lambda: sweep.runs_done)
        sweep.cancel()
    with Server(home, **settings) as server, server.http() as http:
        server.dashboard()
        own, path = psutil.Process(server.process.pid), f"/v1/sweeps/{sweep.id}/cells"

        def get(rest):
            return http.get(path + rest).raise_for_status().json()

        with growth(own) as grown, ThreadPoolExecutor(8) as readers:
            began = time.perf_counter()
            first, *_ = readers.map(get, ["?limit=1"] * 8)
            took = f"{1000 * (time.perf_counter() - began):.0f} ms"
            row("eight readers at once, on a new server", took, f"{grown[0]:.0f} MB")
        cell = first["items"][0]
        for label, rest in {
            "a page of 100 cells": "?limit=100&offset=50000",
            "a page of 1,000 cells": "?offset=50000",
            "one cell, by its axes": "?" + "&".join(f"{k}={v}" for k, v in cell["axes"].items()),
            "one run": f"/{cell['id']}/runs/0",
        }.items():
            before = sum(own.cpu_times()[:2])
            for _ in range(20):
                get(rest)
            row(label, f"{50 * (sum(own.cpu_times()[:2]) - before):.0f} ms of CPU", "")
        with server.client() as client:
            began = time.perf_counter()
            client.sweep(sweep.id).view("cells")
            row("all the cells, in the client", f"{time.perf_counter() - began:.1f} s", "")


def behind():
    table("A sweep of 8 runs", "behind", "alone", "worst of 5", "longest standstill of the other")
    with service() as (server, client):
        server.dashboard()
        alone = statistics.median(sweep_seconds(client, **SMALL)[0] for _ in range(5))
        for name, spec in LONG.items():
            long, times, moves = client.submit(SMALL | spec), [], {}
            for pause in 0, 0.5, 1, 2, 4:
                time.sleep(pause)
                times.append(sweep_seconds(client, **SMALL)[0])
            for news, _ in zip(long.events(), range(60), strict=False):
                moves.setdefault(news.progress, time.perf_counter())
            moments = [*moves.values(), time.perf_counter()]
            still = max(map(float.__sub__, moments[1:], moments))
            row(name, f"{alone:.2f} s", f"{max(times):.2f} s", f"{still:.1f} s")
            long.delete()
            time.sleep(25)  # The spare worker ends, so the next sweep must start its own.


def deleting():
    table("Deleting the older of two sweeps", "size", "takes", "largest log", "slowest submission")
    with service() as (server, client), ThreadPoolExecutor() as threads:
        spec = SMALL | {"m": 1000, "N": 1, "steps": 1, "runs": 120_000}
        older, _ = (sweep_seconds(client, **spec)[1] for _ in range(2))
        file, log = (server.home / f"optsweep.db{suffix}" for suffix in ("", "-wal"))
        before, began, worst, largest = file.stat().st_size, time.perf_counter(), 0, 0
        done = threads.submit(older.delete)
        while not done.done():
            worst = max(worst, sweep_seconds(client, **SMALL)[0])
            largest = max(largest, log.stat().st_size)
        freed, took = (before - file.stat().st_size) / 1e6, time.perf_counter() - began
        row(f"{freed:,.0f} MB", f"{took:.1f} s", f"{largest / 1e6:.0f} MB", f"{worst:.2f} s")


if __name__ == "__main__":
    run_parts([cells, behind, deleting])
