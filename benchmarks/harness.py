"""What the benchmarks share: a warm service, a quiet process for a baseline, and the report."""

import itertools
import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.resources import files
from tempfile import TemporaryDirectory

import psutil

from optsweep.spec.reading import read_spec
from tests.servers import Postgres, Server

CORES = len(psutil.Process().cpu_affinity())
SLIDES = read_spec((files("optsweep.reproductions") / "specs/slides-grids.yaml").read_bytes())
_seeds = itertools.count(1)


@contextmanager
def service(**settings):
    """Run a server on an empty data folder, and yield it with a client."""
    with TemporaryDirectory() as home, Server(home, **settings) as host, host.client() as client:
        yield host, client


def run_parts(parts, *arguments):
    """Call the parts that the command line names, or all. `part:a,b` adds an argument."""
    named = {part.__name__: part for part in parts}
    for name, *listed in (word.split(":") for word in sys.argv[1:] or named):
        named[name](*arguments, *(values.split(",") for values in listed))


def sweep_seconds(client, **spec):
    """Time a sweep from submission to stored result, on a new seed so that nothing is reused."""
    began = time.perf_counter()
    sweep = client.submit(**spec, seed=next(_seeds)).wait(progress=False)
    return time.perf_counter() - began, sweep


@contextmanager
def one_core():
    """Yield a function that calls another in a fresh process, which is confined to one core."""
    context = multiprocessing.get_context("spawn")
    usual = psutil.Process().cpu_affinity()
    psutil.Process().cpu_affinity(usual[-1:])  # Inherited, so libraries size their pools by it.
    with ProcessPoolExecutor(1, context) as pool:
        pool.submit(os.getpid).result()
        psutil.Process().cpu_affinity(usual)
        yield lambda function, *args: pool.submit(function, *args).result()


def databases():
    """Yield the name of each database that is installed, and a server's settings for it."""
    yield "SQLite", {}
    if Postgres.binaries():
        with Postgres(fsync=True) as postgres:
            yield "Postgres", {"db": postgres.new_database()}


@contextmanager
def growth(process):
    """Yield a list that holds the most megabytes that a process has gained so far."""
    start, most, done = process.memory_info().rss, [0.0], threading.Event()

    def watch():
        while not done.wait(0.02):
            most[0] = max(most[0], (process.memory_info().rss - start) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    yield most
    done.set()


def largest_process_megabytes():
    """The peak resident memory of the largest process that this one has started."""

    def peak(process):
        with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
            return max([int(line.split()[1]) for line in status if "VmHWM" in line], default=0)

    return max(map(peak, psutil.Process().children(recursive=True))) / 1000


def table(title, *columns):
    """Start a Markdown table."""
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
