"""Numbers and axis values as people read them, the same in a terminal, a chart and a table."""

import math
from collections.abc import Iterable, Mapping, Sequence

from optsweep.analysis.choices import Metric
from optsweep.analysis.models import Blank, CellRow, Panel, Square
from optsweep.core.cell import Value
from optsweep.core.criterion import in_words

RATES: tuple[Metric, ...] = ("success_rate", "divergence_rate")

BLANKS: dict[Blank, str] = {
    "absent": "",
    "missing": "…",
    "error": "error",
    "withheld": "withheld",
    "infinite": "∞",
    "undefined": "n/a",
}


def shown(value: Value | None) -> str:
    """Write an axis value. A filter accepts the same text."""
    match value:
        case None:
            return "any"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.6g}"
        case list():
            return f"{len(value)}×{len(value)} matrix"
    return str(value)


def ticks(values: list[Value | None]) -> list[str]:
    """Write an axis's values, in full if they would otherwise look alike."""
    short = [shown(value) for value in values]
    return short if len(set(short)) == len(short) else [str(value) for value in values]


def describe(axes: Mapping[str, Value | None]) -> str:
    """Write a place in a sweep, as in "peds on ackley, m = 2"."""
    names = " on ".join(str(axes[name]) for name in ("method", "function") if name in axes)
    settings = [
        f"{name} = {shown(value)}"
        for name, value in axes.items()
        if name not in ("method", "function") and value is not None
    ]
    return ", ".join(filter(None, [names, *settings]))


def percent(rate: float) -> str:
    """Write a rate. Only none is 0% and only all is 100%."""
    if 0 < rate < 0.01:
        return "<1%"
    return ">99%" if 0.99 < rate < 1 else f"{rate:.0%}"


def rate_interval(low: float, high: float) -> str:
    return f"{100 * low:.1f}–{high:.1%}"


def figure(number: float) -> str:
    """Write about three digits in about six characters."""
    if math.isinf(number):
        return "∞" if number > 0 else "-∞"
    if number == 0 or 0.01 <= abs(number) < 999.5:
        return f"{number:.3g}"
    if 999.5 <= abs(number) < 99_999.5:
        return f"{number:,.0f}"
    mantissa, exponent = f"{number:.1e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def reading(metric: Metric, square: Square) -> str:
    """Write the figure of one square of a grid, or why it has none."""
    if square.blank or square.value is None:
        return BLANKS[square.blank or "undefined"]
    return percent(square.value) if metric in RATES else figure(square.value)


def interval(metric: Metric, square: Square) -> str:
    if square.low is None or square.high is None:
        return ""
    if metric in RATES:
        return rate_interval(square.low, square.high)
    return f"{figure(square.low)}–{figure(square.high)}"


def runs_behind(panels: Iterable[Panel]) -> str:
    """Say how many runs the figures of some panels are over."""
    counts = {runs for panel in panels for row in panel.runs for runs in row if runs}
    if not counts:
        return "No runs yet"
    span = f"{min(counts):,}" if len(counts) == 1 else f"{min(counts):,} to {max(counts):,}"
    return f"{span} {'run' if counts == {1} else 'runs'} a cell"


def cell_figures(cell: CellRow) -> list[str]:
    """Write a cell that has runs: successes, rate, interval, diverged, ERT, target, CPU time."""
    verdicts = [BLANKS["withheld"], "", ""]
    if cell.successes is not None:
        interval = rate_interval(cell.ci_low or 0.0, cell.ci_high or 1.0)
        verdicts = [
            f"{cell.successes:,} of {cell.runs:,}",
            percent(cell.success_rate or 0),
            interval,
        ]
    runtime = [BLANKS["withheld" if cell.withheld else "undefined"], ""]
    if cell.ert_target is not None:
        target = f"{cell.ert_target_kind} {figure(cell.ert_target)}"
        runtime = [figure(math.inf if cell.ert is None else cell.ert), target]
    return [*verdicts, f"{cell.diverged:,}", *runtime, figure(cell.cpu_seconds)]


def cell_notes(cells: Sequence[CellRow]) -> list[str]:
    """Write the caption of a list of cells."""
    criteria = in_words("Success", ((cell.axes, cell.criterion) for cell in cells))
    tuning = [tuning_note(cells[0].tuned)] if cells[0].tuned else []
    return [*criteria, *dict.fromkeys(cell.withheld for cell in cells if cell.withheld), *tuning]


def outcome(success: bool | None, diverged: bool) -> str:
    return (
        "diverged" if diverged else {True: "success", False: "failure", None: "withheld"}[success]
    )


def tuning_note(axes: Iterable[str]) -> str:
    return f"Tuned: the best {' and '.join(axes)} on the even runs, judged on the odd runs"
