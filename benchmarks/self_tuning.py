"""The figures on the round smoothing, cbgd_auto and the network in docs/self-tuning.md.

    python -m benchmarks.self_tuning [rounds] [cbgd] [network]

These count evaluations, so a busy machine does not change them. `rounds` computes in this process.
The others run specs in examples/, whose runs stay in the data folder for a second call.
"""

import itertools
from pathlib import Path

import numpy as np

from benchmarks.harness import row, run_parts, table
from optsweep import Client
from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.functions.network import held_out_loss, sharpness
from tests.library.cells import cells

EXAMPLES = Path(__file__).parents[1] / "examples"
FUNNELS = "ackley", "rastrigin", "griewank", "levy", "salomon"


def rounds(dimensions=(64, 128)):
    table("ERT (successes of 16)", "function", "m", "defaults", "`longest: 0`")
    gap, weight = 1e-3, 3
    for m, function in itertools.product(map(int, dimensions), FUNNELS):
        pair = cells(
            method=["sa_peds_auto", {"name": "sa_peds_auto", "grid": {"longest": 0}}],
            function={"name": function, "rotate": True},
            m=m,
            budget=1000 * m,
            gradient_weight=weight,
            stop={"gap": gap},
            seed=6128,
        )
        figures = []
        for runs in run([Job(cell, 0, 16) for cell in pair]):
            spent = runs.metrics["evaluations"] + weight * runs.metrics["gradients"]
            successes = np.count_nonzero(runs.metrics["best_value"] <= gap)  # Each minimum is 0.
            figures.append(f"{spent.sum() / successes:,.0f} ({successes})" if successes else "–")
        row(function, m, *figures)


def finished(client, example, **changes):
    return client.submit(EXAMPLES / f"{example}.yaml", **changes).wait(progress=False)


def cbgd_table(client):
    table(
        "Success rate (95% interval)",
        *("function", "m", "budget", "`cbgd_auto`", "best fixed `cbgd`", "its T, β, lr"),
    )
    horizons = {"log": [(2 / 96) ** 2, (2 / 6) ** 2], "num": 5}
    for budget in (2000, 20_000):
        ackley = finished(client, "against_fixed_cbgd", budget=budget)
        auto, fixed = ackley.spec["method"]
        ripple = finished(
            client,
            "against_fixed_cbgd",
            method=[auto, fixed | {"grid": fixed["grid"] | {"T": horizons}}],
            function="ripple",
            m=1,
            budget=budget,
            success={"distance": 0.05},
        )
        for sweep, m in [(ripple, 1), (ackley, 2), (ackley, 10)]:
            cells = sweep.cell_records(m=m, best_over=["T", "beta", "lr"])
            auto, best = sorted(cells, key=lambda cell: cell["method"] == "cbgd")
            rates = [
                "{success_rate:.1%} ({ci_low:.0%}–{ci_high:.0%})".format(**c) for c in (auto, best)
            ]
            chosen = "{T:.3g}, {beta:g}, {lr:g}".format(**best["params"])
            row(auto["function"], m, f"{budget:,}", *rates, chosen)


def cbgd():
    with Client.local() as client:
        cbgd_table(client)


def network_table(client):
    sweep = finished(client, "network")
    table("Median (quartiles)", "method", "setting", "training loss", "held-out loss", "sharpness")
    for cell in sweep.cell_records():
        runs = sweep.runs(cell["id"])
        weights = np.array(runs["final_x"].tolist(), float)
        figures = runs["final_value"], held_out_loss(weights), sharpness(weights)
        quartiles = (np.quantile(figure, [0.5, 0.25, 0.75]) for figure in figures)
        setting = [
            f"{key} {value:g}" for key, value in cell["params"].items() if key in cell["axes"]
        ]
        texts = ("{:#.2g} ({:#.2g}–{:#.2g})".format(*each) for each in quartiles)
        row(f"`{cell['method']}`", ", ".join(setting), *texts)


def network():
    with Client.local() as client:
        network_table(client)


if __name__ == "__main__":
    run_parts([rounds, cbgd, network])
