"""Every batched method on every kind of function: which reaches the minimum, and at what cost."""

import io
from typing import TYPE_CHECKING, Any

import altair as alt
import numpy as np
import pandas as pd

from optsweep import catalogue
from optsweep.analysis.labels import percent
from optsweep.analysis.table import Table
from optsweep.charts.colours import CATEGORIES, VIRIDIS, ink, viridis
from optsweep.charts.drawing import Line, Plot, Repeated
from optsweep.charts.scales import Legend, Numbers, Rates
from optsweep.charts.to_altair import chart_of, style
from optsweep.functions.bbob import Bbob
from optsweep.functions.physical import Particles
from optsweep.reproductions.report import Claim, Figure, Findings
from optsweep.reproductions.winners import TUNED, settings_for
from optsweep.single_run.cell import DEFAULT_METHODS

if TYPE_CHECKING:
    from optsweep.client.sweep import Sweep

#: What a gradient may cost, in values, with the share of the budget that every run covers then.
_WEIGHTS: dict[int | str, float] = {1: 1 / 3, 3: 1.0, "m": 1.0}
_FORMS = ("defaults", "tuned")


def tuning(sweep: "Sweep") -> Findings:
    return settings_for("atlas-methods", sweep)


def methods(sweep: "Sweep") -> Findings:
    cells = sweep.cells()
    budget = (cells["steps"] / cells["m"]).max()  # A search may take a step for each evaluation.
    runs = pd.concat(_runs(sweep, weight, budget * share) for weight, share in _WEIGHTS.items())
    shares = runs.pivot_table("solved", "method", ["weight", "form"], sort=False)
    shares = shares.loc[shares[3].max(axis=1).sort_values(ascending=False, kind="stable").index]
    order = list(shares.index)
    problems = len(cells) // cells["method_label"].nunique()
    scope = (
        f"A run is solved at a gap of {sweep.spec['stop']['gap']:g}. There are {problems} "
        f"problems, with {sweep.spec['runs']} runs of each. The budget is {budget:,g}·m evaluations"
    )
    yield Figure("costs", _costs_chart(runs, order, scope))
    yield Figure("groups", _groups_chart(runs[runs["weight"] == 3], order, scope))

    blind = [name for name in order if not catalogue.methods()[name].uses_gradient]
    heads = [
        f"weight {weight}, within {share * budget:,.0f}·m" for weight, share in _WEIGHTS.items()
    ]
    rows = [
        [f"`{name}`", "no" if name in blind else "yes"]
        + [" / ".join(percent(row[weight, form]) for form in _FORMS) for weight in _WEIGHTS]
        for name, row in shares.iterrows()
    ]
    yield Table(["method", "gradients", *heads], rows, title="Runs solved: on defaults / tuned")

    usual, otherwise = DEFAULT_METHODS
    yield _losses(usual, cells)
    yield _leads(usual, "when a gradient costs 3 values, untuned", shares[3, "defaults"])
    yield _leads(usual, "when a gradient costs 3 values, tuned", shares[3, "tuned"])
    yield _leads(usual, "when a gradient costs m values, tuned", shares["m", "tuned"])
    yield _leads(otherwise, "without gradients, untuned", shares[3, "defaults"][blind])


def _losses(method: str, cells: pd.DataFrame) -> Table:
    cells = cells.assign(ert=cells["ert"].where(cells["successes"] > 0, np.inf))
    rows = []
    for problem, own in cells.sort_values("ert").groupby(["function", "m"]):
        ours = own[own["method_label"] == method].iloc[0]
        best = own[own["method"] != method].iloc[0]
        if best["ert"] < ours["ert"] / 2:
            figures = (f"{cell['ert']:,.0f} ({cell['successes']})" for cell in (ours, best))
            rows.append([*problem, *figures, best["method_label"]])
    title = f"Where another needs less than half the ERT of {method}: ERT (successes)"
    return Table(["function", "m", f"`{method}`", "the best other", "which is"], rows, title=title)


def _leads(method: str, when: str, shares: pd.Series) -> Claim:
    leaders = shares.nlargest(3)
    listed = ", ".join(f"{name} {percent(share)}" for name, share in leaders.items())
    return Claim(f"{method} solves the most runs {when}", listed, leaders.index[0] == method)


def _runs(sweep: "Sweep", weight: int | str, limit: float) -> pd.DataFrame:
    """Return each run's `cost` over m, and whether it was `solved` within the `limit` on that."""
    export = b"".join(sweep.stream("parquet", table="runs", gradient_weight=weight))
    runs = pd.read_parquet(io.BytesIO(export), columns=["method_label", "function", "m", "runtime"])
    label = runs["method_label"].astype(str)
    cost = runs["runtime"] / runs["m"]
    return pd.DataFrame(
        {
            "method": label.str.removesuffix(TUNED),
            "form": np.where(label.str.endswith(TUNED), "tuned", "defaults"),
            "group": runs["function"].map({name: _group(name) for name in set(runs["function"])}),
            "size": np.where(runs["m"] < 20, "m ≈ 10", "m ≈ 40"),
            "weight": pd.Series(weight, runs.index, object),
            "limit": limit,
            "cost": cost,
            "solved": cost <= limit,
        }
    )


def _group(name: str) -> str:
    function = catalogue.functions()[name]
    if isinstance(function, Bbob):
        return f"BBOB: {function.group.lower()}"
    return "Physical" if isinstance(function, Particles) else "Textbook"


def _costs_chart(runs: pd.DataFrame, order: list[str], scope: str) -> Any:
    shown = order[: len(CATEGORIES)]
    runs = runs[(runs["form"] == "tuned") & runs["method"].isin(shown)]
    legend = Legend("", shown)
    rows = [
        {
            "panel": f"{size}, a gradient counts as {weight}",
            "series": legend.name(str(method)),
            "x": cost,
            "y": (own["cost"] <= cost).mean(),
        }
        for size, sized in runs.groupby("size")
        for (weight, method), own in sized.groupby(["weight", "method"], sort=False)
        for cost in np.geomspace(1, own["limit"].max(), 60)
    ]
    x = Numbers("Evaluations ÷ dimension", log=True, padding=0)
    plot = Plot(x, Rates("Runs solved"), [Line()], legend)
    title = f"The best {len(shown)} of {len(order)} methods, each with one tuned setting"
    notes = [f"{scope}, in which a gradient counted as 3. So the lines on the left end early"]
    return chart_of(Repeated(title, notes, plot, rows), columns=3)


def _groups_chart(runs: pd.DataFrame, order: list[str], scope: str) -> Any:
    groups = list(runs["group"].unique())
    shares = runs.groupby(["size", "form", "method", "group"], as_index=False)["solved"].mean()
    rows = [
        {
            "panel": f"{size}, {form}",
            "method": method,
            "group": group,
            "share": share,
            "text": percent(share).removesuffix("%") if share > 0 else "",
            "ink": ink(viridis(share)),
        }
        for size, form, method, group, share in shares.itertuples(index=False)
    ]
    base = alt.Chart().encode(
        alt.X("group:O", title=None, sort=groups, axis=alt.Axis(labelAngle=-55)),
        alt.Y("method:O", title=None, sort=order),
    )
    shade = {"domain": [0, 1], "range": VIRIDIS, "interpolate": "rgb"}
    layers = [
        base.mark_rect().encode(color=alt.Color("share:Q", scale=shade, legend=None)),
        base.mark_text(fontSize=11).encode(text="text:N", fill=alt.Fill("ink:N", scale=None)),
    ]
    notes = [f"{scope}. A gradient counts as 3. A blank is none"]
    size = {"width": 28 * len(groups), "height": 20 * len(order)}
    return style.styled(style.panelled(layers, rows, "Runs solved, in percent", notes, 4, **size))
