"""The tables of docs/self-tuning.md and docs/choosing.md, from the specs in examples/.

    python -m benchmarks.self_tuning [cma_es] [cbgd] [network] [choosing]

These count evaluations, so a busy machine does not change them. The runs stay in the data folder,
and a second call computes nothing.
"""

from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks.harness import row, run_parts, table
from optsweep import Client
from optsweep.functions.network import held_out_loss, sharpness

EXAMPLES = Path(__file__).parents[1] / "examples"
FUNNELS = ["ackley", "rastrigin", "griewank", "levy"]
PROBLEMS = {
    10: [*FUNNELS, "rosenbrock", "salomon", "schwefel"],
    32: [*FUNNELS, "rosenbrock"],
    64: FUNNELS,
}


def finished(client, example, **changes):
    return client.submit(EXAMPLES / f"{example}.yaml", **changes).wait(progress=False)


def charged_ert(sweep, function, m, method, weight):
    """Return the ERT and its description. With no success, it is all the runs' whole budget."""
    place = {"function": function, "method": method, "gradient_weight": weight}
    (cell,) = sweep.cell_records(**place)
    (square,) = sweep.grid("m", "method", "ert", **place).panels[0].squares()
    count = f"{cell['successes']}/{cell['runs']}"
    if cell["ert"] is None:
        whole = cell["runs"] * 20_000 * m * (weight if cell["mean_gradients"] else 1)
        return whole, f"{whole:,} charged; {count}"
    high = "∞" if square.high == np.inf else f"{square.high:,.0f}"
    return cell["ert"], f"{cell['ert']:,.0f} ({square.low:,.0f}–{high}); {count}"


def cma_es(client):
    sweeps = {}
    for m, names in PROBLEMS.items():
        functions = [{"name": name, "rotate": True} for name in names]
        sweep = finished(client, "against_cma_es", function=functions, m=m)
        sweeps |= {(name, m): sweep for name in names}
    table(
        "ERT (95% interval); successes",
        *("function", "m", "`sa_peds_auto`", "`cma_es`", "bounded", "ratio", "ratio at weight m"),
    )
    ratios = {}
    for name, m in sorted(sweeps, key=lambda problem: (problem[0] not in FUNNELS, problem)):
        ert = partial(charged_ert, sweeps[name, m], name, m)
        methods = "sa_peds_auto", "cma_es", "bounded cma_es"
        (ours, *theirs), texts = zip(*(ert(method, 1) for method in methods), strict=True)
        ratios[name, m] = ours / min(theirs), ert("sa_peds_auto", m)[0] / min(theirs)
        row(name, m, *texts, *(f"{ratio:.3g}" for ratio in ratios[name, m]))
    funnels = [ratio for (name, _), ratio in ratios.items() if name in FUNNELS]
    means = [f"{geometric_mean(column):.3g}" for column in zip(*funnels, strict=True)]
    row(f"geometric mean of the first {len(funnels)}", "", "", "", "", *means)


def cbgd(client):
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


def network(client):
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


def choosing(client):
    sweep = finished(client, "choosing")
    functions = [function["name"] for function in sweep.spec["function"]]
    table("Successes and ERT, or else the median final gap", "method", "gradients", *functions)
    for method in (method["name"] for method in sweep.spec["method"]):
        cells = sweep.cell_records(method=method)
        gaps = sweep.grid("function", "method", "final_gap", method=method).panels[0].values[0]
        gradients = "yes" if any(cell["mean_gradients"] for cell in cells) else "no"
        row(f"`{method}`", gradients, *map(outcome, cells, gaps))


def outcome(cell, gap):
    if cell["successes"]:
        return f"**{cell['successes']}** at {cell['ert']:,.0f}"
    return "diverged" if gap is None else f"gap {float(f'{gap:.3g}'):,g}"


if __name__ == "__main__":
    with Client.local() as local:
        run_parts([cma_es, cbgd, network, choosing], local)
