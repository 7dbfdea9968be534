"""What the histories add to the bytes of a run, for each batched method."""

from dataclasses import replace

from benchmarks.harness import row, table
from optsweep import catalogue, codec
from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.planning.plan import plan
from optsweep.protocol.method import Method
from optsweep.spec.model import Spec

RUNS = 128
METHODS = [
    name
    for name, method in catalogue.methods().items()
    if issubclass(method, Method) and name != "exact_descent"
]
SPEC = {"method": METHODS, "function": ["ackley", "rosenbrock"], "m": 10, "budget": 20_000}


def stored_bytes(runs):
    return sum(batch.size for batch in codec.encode("", runs, "", "")) / len(runs)


table("Histories", "method", "function", "entries", "bytes a run", "without", "ratio")
totals = [0.0, 0.0]
for entry in plan(Spec.check(SPEC)).entries:
    (runs,) = run([Job(entry.cell, 0, RUNS)])
    whole, bare = stored_bytes(runs), stored_bytes(replace(runs, history=None))
    totals = [totals[0] + whole, totals[1] + bare]
    figures = (f"{n:,.0f}" for n in (runs.history.entries.lengths.mean(), whole, bare))
    row(entry.axes["method"], entry.axes["function"], *figures, f"{whole / bare:.2f}")
row("all", "", "", "", "", f"{totals[0] / totals[1]:.2f}")
