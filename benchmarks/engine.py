"""The engine through the whole service, beside batched NumPy and JAX.

    python -m benchmarks.engine [headline] [sampling] [breadth] [expression]

A part may be limited to some methods, as in `headline:sa_peds` or `breadth:gd,cbo`.

A sweep's time per core is its wall time, from submission to stored result, times the number of
cores: the server, Ray and the database are paid for out of the same cores as the workers.
"""

import importlib
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.baselines.functions import FUNCTIONS
from benchmarks.harness import CORES, SLIDES, row, sweep_seconds, table
from optsweep import catalogue, cost
from optsweep.spec.model import Spec
from optsweep.spec.plan import plan

SHAPES = [(2, 20), (10, 20), (128, 20), (128, 128)]


def only_cell(spec):
    return plan(Spec.check(spec)).entries[0].cell


def numpy_seconds_per_step(spec, numbers=32768):
    """Time the baseline for one step of one run, on a batch that fits the cache."""
    cell, rng = only_cell(spec), np.random.default_rng(0)
    runs, m = max(1, numbers // cost.numbers_per_run(cell)), cell.landscape.m
    baseline = importlib.import_module(f"benchmarks.baselines.{cell.method}")
    began = time.perf_counter()
    f = FUNCTIONS[cell.landscape.name](cell.landscape, runs, rng)
    x = rng.uniform(cell.start.low, cell.start.high, (runs, 1, m))
    if catalogue.method_of(cell).population:
        shape = (runs, cell.N, m)
        if cell.start.spread:
            x = x + cell.start.spread * rng.standard_normal(shape)
        else:
            x = rng.uniform(cell.start.low, cell.start.high, shape)
    with np.errstate(all="ignore"):
        baseline.run(f, x, cell.N or 1, cell.steps, rng, **cell.params)
    return (time.perf_counter() - began) / (runs * cell.steps)


def service_seconds_per_step(client, spec, seconds):
    """Time the service likewise, per core, on a sweep of about this length."""
    cell = only_cell(spec)
    sweep_seconds(client, **spec | {"steps": 1}, runs=1)  # Kernels are compiled beforehand.
    group = cost.block(cell) * CORES
    runs = group * max(1, round(seconds * CORES / cost.seconds_per_run(cell) / group))
    elapsed, sweep = sweep_seconds(client, **spec, runs=runs)
    steps = sweep.run_page(limit=200)["items"]
    sweep.delete()
    return elapsed * CORES / (runs * statistics.mean(run["steps"] for run in steps))


def slides_spec(method, m, N):
    spec = SLIDES.model_dump(exclude_none=True, exclude={"runs", "seed"})
    chosen = [choice for choice in spec["method"] if choice["name"] == method]
    return spec | {"method": chosen, "m": m, "N": N, "steps": 1000}


def jax_nanoseconds(m, N):
    from benchmarks.baselines.jax_sa_peds import nanoseconds_per_coordinate

    return nanoseconds_per_coordinate(m, N)


def headline(client, methods=("restart", "peds", "sa_peds")):
    table(
        "The slides' methods on Ackley, in ns for a coordinate and a step, per core",
        *("method", "m", "N", "optsweep", "NumPy", "ratio", "JAX", "ratio"),
    )
    for method in methods:
        for m, N in SHAPES:
            spec, scale = slides_spec(method, m, N), 1e9 / (m * N)
            with harness.one_core() as alone:
                turns = [
                    (alone(numpy_seconds_per_step, spec), service_seconds_per_step(client, spec, 3))
                    for _ in range(3)
                ]
            numpy, ours = scale * np.median(turns, axis=0)
            with harness.one_core() as alone:
                jax = alone(jax_nanoseconds, m, N) if method == "sa_peds" else None
            rival = (f"{jax:.1f}", f"{jax / ours:.1f}×") if jax else ("", "")
            row(f"`{method}`", m, N, f"{ours:.2f}", f"{numpy:.1f}", f"{numpy / ours:.1f}×", *rival)
    print(f"\nLargest process: {harness.largest_process_megabytes():.0f} MB")


#: Where the baseline spends its time on plain arithmetic or BLAS, not on noise or sin and cos.
POLYNOMIAL = {"quadratic", "rosenbrock", "styblinski_tang", "salomon"}
NOISELESS = {"gd", "restart", "peds", "exact_descent"}
CORNERS = {
    "rotated": {"rotate": True},
    "N = 1": {"N": 1},
    "m = 1": {"m": 1},
    "m = 1,000": {"m": 1000},
    "rotated, m = 1,000": {"m": 1000, "rotate": True},
}


def breadth_spec(method, function, m=10, N=20, rotate=False):
    least, most = catalogue.functions()[function].dimensions
    spec = {
        "method": method,
        "function": {"name": function, "rotate": rotate},
        "m": min(max(m, least), most),
        "N": N,
        "success": {"value": 0},
        "steps": 500,
    }
    if method == "exact_descent":
        return spec | {"m": min(spec["m"], 2), "steps": 5}
    if rotate and m > 100:
        spec["steps"] = 60
    if method in ("lbgd", "entropy_sgd"):  # A step is N steps of a chain.
        spec["steps"] = spec["steps"] * 2 // N
    return spec


def sampling(client, methods=("cbgd", "lbgd", "entropy_sgd", "sa_peds_is")):
    table("The sources' other sampling methods on Ackley, over NumPy", "(m, N)", *SHAPES)
    with harness.one_core() as alone:
        for method in methods:
            ratios = []
            for m, N in SHAPES:
                spec = breadth_spec(method, "ackley", m, N)
                numpy = alone(numpy_seconds_per_step, spec, 16384)
                if spec["steps"] < 500:  # Else storing so short a run would outweigh computing it.
                    spec["steps"] *= 8
                ratios.append(numpy / service_seconds_per_step(client, spec, 1.5))
            row(f"`{method}`", *(f"{ratio:.1f}×" for ratio in ratios))


def breadth(client, only=()):
    """Every batched method on every formula at (10, 20), and in the corners on Rastrigin."""
    folder = Path(__file__).parent / "baselines"
    methods = only or [name for name in catalogue.methods() if (folder / f"{name}.py").exists()]
    table(
        "Speed over batched NumPy: geometric mean (and least)",
        *("method", "functions with waves", "arithmetic functions", *CORNERS),
    )
    groups = {"noise or waves": [], "arithmetic or BLAS": []}

    def ratio(method, function, **corner):
        spec = breadth_spec(method, function, **corner)
        found = alone(numpy_seconds_per_step, spec, 16384) / service_seconds_per_step(
            client, spec, 0.3
        )
        blas = corner.get("rotate") and spec["m"] > 100
        plain = blas or (method in NOISELESS and function in POLYNOMIAL)
        groups["arithmetic or BLAS" if plain else "noise or waves"].append(found)
        return found

    with harness.one_core() as alone:
        for method in methods:
            waves = [ratio(method, name) for name in FUNCTIONS if name not in POLYNOMIAL]
            # On the quadratic, exact_descent has a closed form, and its baseline has not.
            arithmetic = POLYNOMIAL - ({"quadratic"} if method == "exact_descent" else set())
            plain = [ratio(method, name) for name in FUNCTIONS if name in arithmetic]
            corners = [[ratio(method, "rastrigin", **corner)] for corner in CORNERS.values()]
            row(f"`{method}`", *map(summary, [waves, plain, *corners]))
    for name, ratios in groups.items():
        print(f"\nWhere {name} dominate, {len(ratios)} cases: {summary(ratios)}")


def summary(ratios):
    least = f" ({min(ratios):.1f})" if len(ratios) > 1 else ""
    return f"{statistics.geometric_mean(ratios):.1f}×{least}"


def expression(client):
    spec = slides_spec("sa_peds", 10, 20)
    # The constant is new each time, so the kernel is not in the cache.
    formula = catalogue.functions()["ackley"].formula + f" + {time.time()}e-30"
    typed = spec | {
        "function": {"expression": formula, "bounds": [-32, 32], "minimizer": 0, "shift": 2}
    }
    built_in = service_seconds_per_step(client, spec, 3)
    first, again = (sweep_seconds(client, **typed, runs=8)[0] for _ in range(2))
    ours = service_seconds_per_step(client, typed, 3)
    table("Ackley typed as an expression", "compiling", "time beside the built-in")
    row(f"{first - again:.1f} s", f"{ours / built_in:.2f}×")


def main():
    parts = {part.__name__: part for part in (headline, sampling, breadth, expression)}
    with harness.service() as client:
        for argument in sys.argv[1:] or parts:
            name, *methods = argument.split(":")
            parts[name](client, *(listed.split(",") for listed in methods))


if __name__ == "__main__":
    main()
