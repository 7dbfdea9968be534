"""`sa_peds_auto` against the field's standard methods, on problems that others chose."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from optsweep.analysis.table import Table
from optsweep.reproductions.report import Claim, Findings
from optsweep.reproductions.winners import TUNED, settings_for

if TYPE_CHECKING:
    from optsweep.client.sweep import Sweep

OURS = "sa_peds_auto"


def tuning(sweep: "Sweep") -> Findings:
    return settings_for("rivals-hard", sweep)


def hard(sweep: "Sweep") -> Findings:
    ert, successes = _figures(sweep)
    rivals = [name for name in ert if str(name).endswith(TUNED)]
    for title, methods in [
        ("ERT, with the runs that succeeded unless all did", [OURS, *rivals]),
        ("The same without each of its parts", [name for name in ert if name not in rivals]),
    ]:
        yield _table(title, ert[methods].dropna(), successes, sweep.spec["runs"])

    solved = (successes > 0).sum()
    best = _best(ert[rivals])
    yield _ratio("half the ERT of the best single rival", ert, best, most=0.5)
    yield Claim(
        f"{OURS} solves as many problems as any rival",
        f"{solved[OURS]} of {len(ert)}, against {solved[rivals].max()}",
        solved[OURS] >= solved[rivals].max(),
    )
    on_bbob = ert.index.get_level_values("function").str.startswith("bbob")
    for where, part in ("BBOB", ert[on_bbob]), ("the physical problems", ert[~on_bbob]):
        yield _ratio(f"a lower ERT than the best rival on {where}", part, _best(part[rivals]))
    both = ert[(successes[[OURS, best]] > 0).all(axis=1)]
    yield _ratio("a lower ERT where both it and the best rival succeed", both, best)
    whichever = "the best rival for each"
    each = ert.assign(**{whichever: ert[rivals].min(axis=1)})
    yield _ratio("a lower ERT than a rival chosen for each problem", each, whichever)
    at_m, _ = _figures(sweep, gradient_weight="m")
    yield _ratio("a lower ERT when a gradient costs m values", at_m, _best(at_m[rivals]))


def _figures(sweep: "Sweep", **pricing: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the ERTs and the successes. With none, a method is charged all that its runs spent."""
    cells = sweep.cells(**pricing)
    spent = cells["mean_evaluations"] + cells["gradient_weight"] * cells["mean_gradients"]
    cells["ert"] = cells["ert"].where(cells["successes"] > 0, cells["runs"] * spent)
    table = cells.pivot_table(["ert", "successes"], ["function", "m"], "method_label", sort=False)
    return table["ert"], table["successes"]


def _table(title: str, ert: pd.DataFrame, successes: pd.DataFrame, runs: int) -> Table:
    def entry(cost: float, count: float, lowest: float) -> str:
        if not count:
            return "–"
        text = f"**{_rounded(cost)}**" if cost == lowest else _rounded(cost)
        return text if count == runs else f"{text} ({count:.0f})"

    counts = successes.loc[ert.index, ert.columns]
    rows = [
        [*problem, *(entry(*pair, costs.min()) for pair in zip(costs, own, strict=True))]
        for (problem, costs), own in zip(ert.iterrows(), counts.to_numpy(), strict=True)
    ]
    rows += [["geometric mean", "", *map(_rounded, stats.gmean(ert))]]
    rows += [["problems solved", "", *(counts > 0).sum()]]
    return Table(["function", "m", *(name.removesuffix(TUNED) for name in ert)], rows, title=title)


def _rounded(cost: float) -> str:
    return f"{float(f'{cost:.2g}'):,.0f}"


def _best(ert: pd.DataFrame) -> str:
    return str(np.log(ert).mean().idxmin())


def _ratio(claim: str, ert: pd.DataFrame, rival: str, most: float = 1) -> Claim:
    """It holds if the whole interval does, which takes the problems for a sample of their kind."""
    logs = np.log(ert[OURS] / ert[rival])
    if len(logs) < 2:
        return Claim(f"{OURS} has {claim}", "Too few problems to tell", False)
    ratio, low, high = np.exp([logs.mean(), *stats.ttest_1samp(logs, 0).confidence_interval()])
    return Claim(
        f"{OURS} has {claim}",
        f"{ratio:.2g} ({low:.2g} to {high:.2g}) of the ERT of {rival.removesuffix(TUNED)}, "
        f"on {len(logs)} problems",
        high <= most,
    )
