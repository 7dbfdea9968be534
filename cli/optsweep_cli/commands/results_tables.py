"""Cells, runs and the other views as tables of text."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from optsweep.analysis import labels
from optsweep.analysis.models import (
    CellRow,
    Comparison,
    Convergence,
    Ecdf,
    Grid,
    Replay,
    Run,
    Series,
)
from optsweep_cli.commands.results_grid import print_grid
from optsweep_cli.terminal import out


def _print_lines(heads: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> None:
    """Print whole lines, since a cut id or number is of no use. The first columns are `names`."""
    table = [heads, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]

    def line(row: Sequence[str]) -> str:
        gaps = (" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True))
        padded = (
            t + g if k < names else g + t for k, (t, g) in enumerate(zip(row, gaps, strict=True))
        )
        return "  ".join(padded).rstrip()

    out.print(Text(line(heads), style="bold"), soft_wrap=True)
    out.file.writelines(line(row) + "\n" for row in table[1:])


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value[:3])) + (" …" if value[3:] else "")
    if isinstance(value, float):
        return f"{value:.4g}"
    return "n/a" if value is None else str(value)


def _print_notes(notes: list[str]) -> None:
    out.print(Text("\n" + ". ".join(notes) + ".", style="dim"))


def print_cells(records: list[dict[str, Any]]) -> None:
    cells = [CellRow(**record) for record in records]
    firsts = {cell.method_label: cell.axes for cell in cells}
    varied = {"method", "function", "m", "N"} | {
        name
        for cell in cells
        for name, value in cell.axes.items()
        if value != firsts[cell.method_label].get(name)
    }

    def place(cell: CellRow) -> str:
        return labels.describe({name: value for name, value in cell.axes.items() if name in varied})

    def figures(cell: CellRow) -> list[str]:
        if cell.error or not cell.runs:
            return [labels.BLANKS["error" if cell.error else "missing"], *[""] * 6]
        return labels.cell_figures(cell)

    heads = [
        "id",
        "cell",
        "successes",
        "rate",
        "95% interval",
        "diverged",
        "ERT",
        "target",
        "CPU s",
    ]
    _print_lines(heads, ([c.id, place(c), *figures(c)] for c in cells), names=2)
    _print_notes(labels.cell_notes(cells))


def print_runs(runs: list[dict[str, Any]], total: int) -> None:
    fields = ["final_value", "final_distance", "steps", "evaluations", "gradients", "final_x"]
    rows = (
        [str(run["index"]), labels.outcome(run["success"], run["diverged"])]
        + [_text(run[name]) for name in fields]
        for run in runs
    )
    _print_lines(["index", "outcome", *fields], rows, names=2)
    more = [f"{len(runs):,} of {total:,} runs; see --limit and --offset"] * (len(runs) < total)
    _print_notes([f"Success: {run['criterion']}" for run in runs[:1]] + more or ["No such runs"])


def print_trajectory(run: Run) -> None:
    out.print(
        Text(
            f"{run.title}, {run.settings}: {labels.outcome(run.success, run.diverged)}\n",
            style="bold",
        )
    )
    points = [dict(point) for point in run.trajectory]
    fields = [name for name in points[0] if any(p[name] not in (None, []) for p in points)]
    _print_lines(fields, ([_text(point[name]) for name in fields] for point in points), names=0)
    _print_notes([f"Success: {run.criterion}"])


def _names(view: Ecdf | Convergence, series: Series) -> list[str]:
    return [series.panel, labels.shown(series.label), f"{series.runs:,}"]


def print_ecdf(view: Ecdf) -> None:
    shares = (0.1, 0.25, 0.5, 0.9)

    def figures(series: Any) -> list[str]:
        if not series.runs:
            return [labels.BLANKS["missing"]] * (len(shares) + 1)
        costs = [*series.cost, float("inf")]
        needed = [labels.figure(costs[bisect_left(series.share, share)]) for share in shares]
        return [*needed, labels.percent(max(series.share, default=0.0))]

    heads = ["", view.by, "runs", *(f"cost of {share:.0%}" for share in shares), "reached"]
    _print_lines(heads, (_names(view, one) + figures(one) for one in view.series), names=2)
    _print_notes(view.notes)


def print_convergence(view: Convergence) -> None:
    fields = ["cost", "q10", "q25", "median", "q75", "q90"]
    rows = (
        _names(view, one) + [_text(getattr(one, name)[-1] if one.cost else None) for name in fields]
        for one in view.series
    )
    out.print(Text(f"{view.title}, at the end of the runs\n", style="bold"))
    _print_lines(["", view.by, "runs", *fields], rows, names=2)
    _print_notes(view.notes)


def print_comparison(view: Comparison) -> None:
    heads = ["", "first", "second", "runs", "rates", "difference", "95% interval", "Holm's p", ""]
    rows = (
        [
            pair.panel,
            labels.shown(pair.first),
            labels.shown(pair.second),
            f"{pair.runs:,}",
            f"{labels.percent(pair.first_rate)} : {labels.percent(pair.second_rate)}",
            f"{pair.difference:+.1%}",
            f"{pair.ci_low:+.1%} to {pair.ci_high:+.1%}",
            f"{pair.p_holm:.2g}",
            "significant" if pair.significant else "",
        ]
        for pair in view.pairs
    )
    _print_lines(heads, rows, names=3)
    _print_notes(view.notes)


def print_replay(replay: Replay) -> None:
    out.print(f"{replay.title}, {replay.settings}", style="bold")
    if replay.exact:
        out.print(f"Exact: after {len(replay.x) - 1:,} steps, every stored number is the same.")
        return
    size = f", by up to {replay.difference:.3g}" if replay.difference else ""
    out.print(f"Differs in {', '.join(replay.differs_in)}{size}.")
    if replay.changed:
        out.print(f"Changed since it was stored: {', '.join(replay.changed)}.")
    out.print(f"Stored by {replay.stored_by}; replayed by {replay.replayed_by}.")


PRINTERS: dict[type, Callable[..., None]] = {
    Grid: print_grid,
    Ecdf: print_ecdf,
    Convergence: print_convergence,
    Comparison: print_comparison,
    Run: print_trajectory,
    Replay: print_replay,
}
