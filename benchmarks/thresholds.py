"""How often a threshold's interval holds the truth, and its CPU time against a grid's."""

import math

import numpy as np

from benchmarks.harness import row, run_parts, service, table
from tests.library.curves import CURVES, simulated

REPEATS = 300
QUESTIONS = [
    ({"method": "restart", "function": "rastrigin", "m": 2, "steps": 20}, "N", 1, 4096),
    ({"method": "cbo", "function": "rastrigin", "m": 2, "steps": 50}, "N", 2, 4096),
    ({"method": "cma_es", "function": "rastrigin", "m": 2}, "budget", 100, 20_000),
    ({"method": "pso", "function": "ackley", "budget": 2000}, "m", 2, 128),
]
SEEDS = (1, 2, 3)


def coverage():
    table(
        "Simulated curves", "curve", "interval holds the truth", "within the precision", "mean runs"
    )
    for name, curve in CURVES.items():
        held, narrow, runs = np.mean([simulated(curve, seed) for seed in range(REPEATS)], axis=0)
        row(name, f"{held:.1%}", f"{narrow:.0%}", f"{runs:,.0f}")


def by_grid(client, spec, axis, values, ours):
    """Give the grid the fewest runs, by doubling, with which it locates the crossing as closely."""
    for most in (128, 256, 512, 1024, 2048, 4096):
        runs = {"max": most, "ci_width": 2 * 1.96 * math.sqrt(0.9 * 0.1 / most)}
        grid = client.submit(**spec, **{axis: values}, runs=runs).wait(progress=False)
        (found,) = grid.thresholds(axis=axis).items
        as_narrow = found.value and found.ci_high / found.ci_low <= ours.ci_high / ours.ci_low
        if found.status == "found" or as_narrow:
            break
    return found


def cost():
    title = "CPU seconds over three seeds, against a grid with a value every 10%"
    table(title, "question", "threshold", "its seconds", "grid", "its seconds", "ratio")
    with service() as (_, client):
        for spec, axis, start, end in QUESTIONS:
            count = math.ceil(math.log(end / start) / math.log(1.1)) + 1
            values = sorted({round(value) for value in np.geomspace(start, end, count)})
            rule, pairs = {"axis": axis, "from": start, "to": end}, []
            for seed in SEEDS:
                sweep = client.submit(**spec, threshold=rule, seed=seed).wait(progress=False)
                (ours,) = sweep.thresholds().items
                pairs.append(
                    (ours, by_grid(client, spec | {"seed": -seed % 100}, axis, values, ours))
                )
            found = [f"{t.value:g} ({t.ci_low:g} to {t.ci_high:g})" for t in pairs[0]]
            own, grid = (sum(t.cpu_seconds for t in ts) for ts in zip(*pairs, strict=True))
            question = f"{axis} of `{spec['method']}` on {spec['function']}"
            row(question, found[0], f"{own:.2f}", found[1], f"{grid:.1f}", f"{grid / own:.1f}×")


if __name__ == "__main__":
    run_parts([coverage, cost])
