"""C. Chen, On the global minimum convergence of non-convex deterministic functions via Stochastic
Approximation (2023).

The claims are those of the slides' text, since the rates behind their figures are not published.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from optsweep.core.arrays import Array
from optsweep.reproductions.figures import Line, figure, plot
from optsweep.reproductions.report import Claim, Figure, Findings

if TYPE_CHECKING:
    import pandas as pd

    from optsweep.client.sweep import Sweep

METHODS = ("restart", "peds", "sa_peds")
RIVALS = METHODS[:2]


def grids(sweep: "Sweep") -> Findings:
    yield Figure("success", sweep.grid(x="N", y="m").plot())
    cells = {name: sweep.cells(method=name).set_index(["m", "N"]) for name in METHODS}
    ours = cells["sa_peds"]
    for rival in RIVALS:
        ahead = _above(ours, cells[rival]).sum()
        behind = _above(cells[rival], ours).sum()
        yield Claim(
            f"sa_peds succeeds more often than {rival} on Ackley",
            f"Of {len(ours)} cells it is clearly ahead in {ahead} and clearly behind in {behind}",
            ahead > behind,
        )
    widest = {name: table["success_rate"].xs(128, level="N") for name, table in cells.items()}
    yield Claim(
        "sa_peds converges on Ackley as m grows, given enough samples",
        "With N = 128 and m = 128: " + _rates({name: rates[128] for name, rates in widest.items()}),
        widest["sa_peds"].min() > 0.9,
    )


def paths(sweep: "Sweep") -> Findings:
    for m in (2, 10):
        for method in METHODS:
            yield Figure(f"{method}-m{m}", sweep.replay(method=method, m=m, coordinates=2).plot())
        cells = sweep.cells(m=m).set_index("method")
        yield Claim(
            f"At m = {m} and N = 20, sa_peds finds the global minimum",
            f"Success over all runs: {_rates(cells['success_rate'])}",
            cells["success_rate"]["sa_peds"] > 0.5,
        )


def cost(sweep: "Sweep") -> Findings:
    yield Figure("success", sweep.curves(x="N").plot())
    yield Figure("time", sweep.curves(x="N", metric="cpu_seconds").plot())
    cells = sweep.cells().set_index("N")
    milliseconds = 1000 * cells["cpu_seconds"] / cells["runs"]
    yield Claim(
        "At m = 128, more samples buy success with time",
        "; ".join(
            f"N = {N}: {cells['success_rate'][N]:.0%} in {milliseconds[N]:.0f} ms a run"
            for N in (16, 32, 64, 128)
        ),
        _above(cells.loc[128], cells.loc[16]) and milliseconds[128] > milliseconds[16],
    )


def alpha(sweep: "Sweep") -> Findings:
    for method, name in (("peds", "alpha"), ("sa_peds", "shrink")):
        yield Figure(method, sweep.curves(x=name, y="m", method=method).plot())
        rates = sweep.cells(method=method, m=2).set_index(name)["success_rate"]
        best = rates.idxmax()
        good = rates.index[rates >= rates.max() / 2]
        yield Claim(
            f"{method} is sensitive to α",
            f"At m = 2 it peaks at {rates.max():.0%} for {name} = {best:.2g}, and reaches half of "
            f"that at {len(good)} of {len(rates)} values, from {rates.index.min():g} to "
            f"{rates.index.max():g}",
            good.max() <= 10 * good.min(),
        )


def rosenbrock(sweep: "Sweep") -> Findings:
    yield Figure("success", sweep.grid(x="lr", y="method").plot(columns=2))
    settings = {"restart": "sgd", "peds": "sgd", "sa_peds": "adam"}
    usual = {
        name: sweep.cells(method=name, m=2, lr=0.01, optimizer=optimizer).iloc[0]
        for name, optimizer in settings.items()
    }
    yield Claim(
        "peds and sa_peds do not work on Rosenbrock",
        "With the settings for Ackley, at m = 2: "
        + ", ".join(
            f"{name} {cell.success_rate:.0%} ({cell.diverged / cell.runs:.0%} diverge)"
            for name, cell in usual.items()
        ),
        max(usual["peds"].success_rate, usual["sa_peds"].success_rate) < 0.25,
    )
    for m in (2, 10):
        tuned = sweep.cells(m=m, best_over=["lr", "optimizer"]).set_index("method")["success_rate"]
        yield Claim(
            f"The same, with the rate and optimizer tuned, at m = {m}",
            _rates(tuned),
            tuned.drop("restart").max() < 0.25,
        )


def adam(sweep: "Sweep") -> Findings:
    lengths = {}
    for optimizer, lr in (("sgd", 0.2), ("adam", 0.01)):
        cell = sweep.cell_id(method="sa_peds", m=2, optimizer=optimizer, lr=lr)
        replays = [sweep.replay(cell, index) for index in range(4)]
        yield Figure(f"sa_peds-{optimizer}", replays[0].plot())
        moves = np.diff([replay.x for replay in replays], axis=1)
        lengths[optimizer] = np.linalg.norm(moves, axis=-1).sum() / len(replays)
    yield Claim(
        "Appendix A: with plain descent sa_peds wiggles, and Adam cures that",
        f"At m = 2 and the slides' rate, the first four paths are {lengths['sgd']:.0f} long on "
        f"average with sgd, and {lengths['adam']:.0f} with adam",
        lengths["sgd"] > 2 * lengths["adam"],
    )
    yield Figure("sa_peds", sweep.curves(x="lr", y="optimizer", method="sa_peds").plot())
    for m in (2, 64):
        tuned = sweep.cells(method="sa_peds", m=m, best_over="lr").set_index("optimizer")
        yield Claim(
            f"Appendix A: Adam suits sa_peds better, here at m = {m} with tuned rates",
            _rates(tuned["success_rate"]),
            _above(tuned.loc["adam"], tuned.loc["sgd"]),
        )

    chart = sweep.grid(x="alpha_growth", y="optimizer", method="peds").plot(columns=2)
    yield Figure("peds", chart)
    usual = sweep.cells(method="peds", m=64, optimizer="sgd", lr=0.01, alpha_growth=0.01).iloc[0]
    tuned = sweep.cells(method="peds", m=64, best_over=["lr", "alpha_growth"])
    tuned = tuned.set_index("optimizer")
    best = tuned.loc["adam"]
    yield Claim(
        "Appendix A: at large m, a small α and Adam improve peds",
        f"At m = 64: {usual.success_rate:.0%} with the slides' settings, "
        f"{tuned['success_rate']['sgd']:.0%} with sgd tuned, and {best.success_rate:.0%} with "
        f"adam at lr = {best.lr:g} and alpha_growth = {best.alpha_growth:g}",
        _above(best, usual),
    )


def window(sweep: "Sweep") -> Findings:
    panels = []
    for m in (2, 10):
        cells = {
            label: sweep.cells(method=label, m=m, best_over=tuned).set_index("mean_gradients")
            for label, tuned in [
                ("sa_peds", None),
                ("tuned sa_peds", "lr"),
                ("window", None),
                ("renewed window", None),
            ]
        }
        lines = [(label, rows.index, 100 * rows["success_rate"]) for label, rows in cells.items()]
        axes = "Gradients a run", "Success rate, %", "" if m == 10 else None
        panels.append(plot(lines, *axes, f"m = {m}", log_x=True, points=True, domain=[0, 100]))
        reused = cells["window"]
        for rival in ("sa_peds", "tuned sa_peds"):
            plain = cells[rival].loc[reused.index]
            few = reused.index[2]
            ahead = _above(reused, plain).sum()
            behind = _above(plain, reused).sum()
            yield Claim(
                f"Appendix B: reusing gradients helps, here against {rival} at m = {m}",
                f"At {len(reused)} equal numbers of gradients the window is clearly ahead at "
                f"{ahead} and behind at {behind}. At {few:,.0f}: "
                f"{reused['success_rate'][few]:.0%} against {plain['success_rate'][few]:.0%}",
                ahead > behind,
            )
    note = f"A window of 64 with 1 to 16 fresh points a step. {sweep.spec['runs']:,} runs a cell."
    yield Figure("success", figure("Appendix B: success at equal cost", note, *panels))


def fair(sweep: "Sweep") -> Findings:
    rate: dict[str, Any] = {"best_over": "lr", "alpha_growth": 0.01, "sigma": 10}
    everything: dict[str, Any] = {"best_over": ["lr", "alpha_growth", "sigma", "shrink"]}
    for name, terms, query in [
        ("rate", "the rate", rate),
        ("schedule", "the rate and the schedule", everything),
    ]:
        yield Figure(name, sweep.grid("m", "method", "success_rate", **query).plot(columns=2))
        for optimizer in ("sgd", "adam"):
            chosen = sweep.cells(function="random optimum", optimizer=optimizer, **query)
            cells = {key: rows.set_index("m") for key, rows in chosen.groupby("method", sort=False)}
            ours = cells["sa_peds"]
            leads = _above(ours, cells["restart"]) & _above(ours, cells["peds"])
            series = (
                f"{method} {', '.join(f'{p:.0%}' for p in rows['success_rate'])}"
                for method, rows in cells.items()
            )
            yield Claim(
                f"sa_peds leads at every m if all use {optimizer} and tune {terms}, with a random "
                "optimum",
                f"At m = {', '.join(map(str, ours.index))}: {'; '.join(series)}",
                leads.all(),
            )


def _above(cells: "pd.DataFrame | pd.Series", others: "pd.DataFrame | pd.Series") -> Any:
    """Whether the whole 95% interval of a success rate lies above that of the other."""
    return cells["ci_low"] > others["ci_high"]


def _rates(rates: "pd.Series | dict[str, float]") -> str:
    return ", ".join(f"{name} {rate:.0%}" for name, rate in rates.items())


def limit(sweep: "Sweep") -> Findings:
    """Hold each method's mean against descent on Rastrigin smoothed by that method's own σ."""
    cells = sweep.cells()
    runs = range(min(sweep.spec["runs"], 16))
    starts = np.array(
        [sweep.replay(method="sa_peds", N=cells["N"].min(), index=k).x[0][0] for k in runs]
    )
    lines = []
    panels = []
    for method, own in cells.groupby("method"):
        params = own["params"].iloc[0]
        t = np.arange(own["steps"].iloc[0])
        if method == "peds":
            sigmas = sweep.spec["start"]["spread"] * (1 - params["lr"] * params["alpha"]) ** t
        else:
            sigmas = np.maximum(params["sigma"] - t * params["shrink"], 0)
        path = smoothed_descent(starts, params["lr"], sigmas)
        errors = []
        examples: list[Line] = []
        for cell, N in zip(own["id"], own["N"], strict=True):
            replays = [sweep.replay(cell, k, frames=16) for k in runs]
            means = np.array([np.array(replay.x).mean(axis=1) for replay in replays])
            steps = replays[0].steps
            errors.append(np.median(np.abs(means.swapaxes(0, 1) - path[steps]).max(axis=0)))
            if N in (16, 256, 4096):
                examples.append((f"N = {N}", steps, means[0, :, 0]))
        examples.append(("the limit", np.arange(len(path)), path[:, 0, 0]))
        title = f"One run of {method}"
        panels.append(plot(examples, "step", "mean of the first coordinate", "", title))
        sizes = own["N"].to_numpy(float)
        lines.append((method, sizes, np.log10(errors)))
        slope = np.polyfit(np.log10(sizes[-3:]), np.log10(errors[-3:]), 1)[0]
        yield Claim(
            f"As N grows, {method} becomes descent on the smoothed function",
            f"Its distance from that is {', '.join(f'{e:.2g}' for e in errors)} at N = "
            f"{', '.join(map(str, own['N']))}. Over the last three it goes as N^{slope:.2f}",
            slope < -0.4,
        )
    last = plot(
        lines,
        "N",
        "log10 of the distance",
        title="From the limit",
        log_x=True,
        points=True,
        legend="",
    )
    note = (
        "Distance: the largest along a coordinate's path, in the median over coordinates and runs"
    )
    yield Figure("approach", figure("The limit of many particles", note, *panels, last))


def smoothed_descent(x: Array, lr: float, sigmas: Array) -> Array:
    """Return the path of descent on Rastrigin, smoothed at each step by a Gaussian of that σ."""
    path = [x]
    for damping in np.exp(-2 * np.pi**2 * sigmas**2):
        x = x - lr * (2 * x + 20 * np.pi * damping * np.sin(2 * np.pi * x))
        path.append(x)
    return np.array(path)


def limit_ackley(sweep: "Sweep") -> Findings:
    found = sweep.thresholds()
    yield Figure("thresholds", found.plot())
    laws = {law.axes["method"]: f". N ≈ {law}" for law in found.laws}
    for method in METHODS:
        rows = [row for row in found.items if row.method == method]
        sizes = ", ".join(f"{row.value:g} at m = {row.m}" for row in rows if row.value)
        rest = " or ".join(dict.fromkeys(row.status for row in rows if not row.value))
        if rest:
            rest += " at the others" if sizes else " at any m"
        yield Claim(
            f"Some N up to {sweep.spec['threshold']['to']:g} gives {method} 90% success at every m",
            "; ".join(filter(None, [sizes, rest])).capitalize() + laws.get(method, ""),
            all(row.value or row.status == "always reached" for row in rows),
        )
