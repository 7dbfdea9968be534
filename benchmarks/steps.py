"""The time of one step of one run: in a NumPy baseline, and per core through the service."""

import importlib
import statistics
import time

import numpy as np

from benchmarks.harness import CORES, sweep_seconds
from benchmarks.reference.functions import FUNCTIONS
from benchmarks.reference.recording import Recorded
from optsweep import catalogue
from optsweep.engine import cost
from optsweep.planning.plan import plan
from optsweep.spec.model import Spec

SHAPES = [(2, 20), (10, 20), (128, 20), (128, 128)]


def only_cell(spec):
    return plan(Spec.check(spec)).entries[0].cell


def numpy_seconds_per_step(spec, numbers=32768, recorded=False):
    """Time the baseline on a batch of about this many numbers, which should fit the cache."""
    cell, rng = only_cell(spec), np.random.default_rng(0)
    sizes, m = cost.Sizes(cell), cell.landscape.m
    runs = max(1, numbers // (sizes.points * m))
    baseline = importlib.import_module(f"benchmarks.reference.{cell.method}")
    population = catalogue.method_of(cell).population
    began = time.perf_counter()
    f = FUNCTIONS[cell.landscape.name](cell.landscape, runs, rng)
    if recorded:
        f = Recorded(f, sizes.evaluations, cell.checkpoints, population)
    x = rng.uniform(cell.start.low, cell.start.high, (runs, 1, m))
    if population:
        shape = (runs, cell.N, m)
        if cell.start.spread:
            x = x + cell.start.spread * rng.standard_normal(shape)
        else:
            x = rng.uniform(cell.start.low, cell.start.high, shape)
    with np.errstate(all="ignore"):
        baseline.run(f, x, cell.N or 1, range(cell.steps), rng, **cell.params)
    return (time.perf_counter() - began) / (runs * cell.steps)


def service_seconds_per_step(client, spec, seconds):
    """Time a sweep of about this length, or of a batch for each core if that is longer."""

    def timed(runs):
        elapsed, sweep = sweep_seconds(client, **spec, runs=runs)
        some = sweep.view("runs", limit=200).items
        sweep.delete()
        means = (
            statistics.mean(getattr(run, key) for run in some) for key in ("steps", "cpu_seconds")
        )
        return elapsed, *means

    sweep_seconds(client, **spec | {"steps": 1}, runs=1)  # Kernels are compiled beforehand.
    runs = cost.Sizes(only_cell(spec)).block * CORES
    elapsed, steps, run_seconds = timed(runs)
    if (times := round(seconds * CORES / (runs * run_seconds))) > 1:
        runs *= times
        elapsed, steps, _ = timed(runs)
    return elapsed * CORES / (runs * steps)
