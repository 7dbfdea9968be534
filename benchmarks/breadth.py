"""Every batched method on every formula and in the corners, through the service, beside NumPy.

python -m benchmarks.breadth [METHOD ...]
"""

import statistics
import sys
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import row, table
from benchmarks.reference.functions import FUNCTIONS
from benchmarks.steps import SHAPES, numpy_seconds_per_step, only_cell, service_seconds_per_step
from optsweep import catalogue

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
SAMPLING = ("cbgd", "lbgd", "entropy_sgd", "sa_peds_is")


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


def sampling(client, alone, methods):
    table("The sources' other sampling methods on Ackley, over NumPy", "(m, N)", *SHAPES)
    for method in methods:
        ratios = []
        for m, N in SHAPES:
            spec = breadth_spec(method, "ackley", m, N)
            if spec["steps"] < 500:  # Else storing so short a run would outweigh computing it.
                spec["steps"] *= 8
            numpy = alone(numpy_seconds_per_step, spec, 16384)
            ratios.append(numpy / service_seconds_per_step(client, spec, 1.5))
        row(f"`{method}`", *(f"{ratio:.1f}×" for ratio in ratios))


def breadth(client, alone, methods):
    """Each formula at (10, 20), and the corners on Rastrigin."""
    table(
        "Speed over batched NumPy: geometric mean (and least). † marks a baseline that records",
        *("method", "functions with waves", "arithmetic functions", *CORNERS),
    )
    noisy, plain, plain_unrecorded = [], [], []

    def compare(method, functions, **corner):
        specs = [breadth_spec(method, function, **corner) for function in functions]
        cell = only_cell(specs[0])
        reached = {"N": cell.N, "m": cell.landscape.m, "rotate": cell.landscape.rotate}
        if not corner.items() <= reached.items():  # The method has no N, or a limit on m.
            return ""
        blas = cell.landscape.rotate and cell.landscape.m > 100
        recorded = blas or (method in NOISELESS and set(functions) <= POLYNOMIAL)
        ratios = []
        for spec in specs:
            ours = service_seconds_per_step(client, spec, 1)
            ratios.append(alone(numpy_seconds_per_step, spec, 16384, recorded) / ours)
            if recorded:
                plain_unrecorded.append(alone(numpy_seconds_per_step, spec, 16384) / ours)
        (plain if recorded else noisy).extend(ratios)
        return summary(ratios) + (" †" if recorded else "")

    for method in methods:
        # On the quadratic, exact_descent has a closed form, and its baseline has not.
        arithmetic = POLYNOMIAL - ({"quadratic"} if method == "exact_descent" else set())
        row(
            f"`{method}`",
            compare(method, sorted(FUNCTIONS.keys() - POLYNOMIAL)),
            compare(method, sorted(arithmetic)),
            *(compare(method, ["rastrigin"], **corner) for corner in CORNERS.values()),
        )
    table("All of those", "what dominates the baseline", "baseline records", "cases", "speed")
    row("noise or waves", "no", len(noisy), summary(noisy))
    row("arithmetic or BLAS", "yes", len(plain), summary(plain))
    row("arithmetic or BLAS", "no", len(plain), summary(plain_unrecorded))


def summary(ratios):
    least = f" ({min(ratios):.1f})" if len(ratios) > 1 else ""
    return f"{statistics.geometric_mean(ratios):.1f}×{least}"


def batched():
    folder = Path(__file__).parent / "reference"
    return [name for name in catalogue.methods() if (folder / f"{name}.py").exists()]


def main():
    methods = sys.argv[1:] or [name for name in batched() if name != "pso"]  # It is in `rivals`.
    with harness.service() as (_, client), harness.one_core() as alone:
        sampling(client, alone, [method for method in SAMPLING if method in methods])
        breadth(client, alone, methods)


if __name__ == "__main__":
    main()
