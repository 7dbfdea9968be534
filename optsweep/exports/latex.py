"""A grid as LaTeX tables, one for each panel."""

import itertools
from collections.abc import Iterator

from optsweep.analysis.labels import describe, interval, reading, runs_behind, ticks
from optsweep.analysis.models import Grid, Panel

_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break these would be read as its options, and a second dash as a ligature.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "-": "-{}",
        "–": "--",
        "…": r"\dots{}",
        "≤": r"$\le$",
        "×": r"$\times$",
        "∞": r"$\infty$",
    }
)


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def latex(grid: Grid) -> Iterator[bytes]:
    yield b"% Written by optsweep. Needs \\usepackage{booktabs}.\n"
    for panel in grid.panels:
        yield "\n".join(["", *_table(grid, panel), ""]).encode()


def _table(grid: Grid, panel: Panel) -> Iterator[str]:
    squares = list(panel.squares())
    bracketed = any(square.low is not None for square in squares)
    sentences = [
        ": ".join(filter(None, [grid.title, panel.title])),
        *grid.notes,
        runs_behind([panel]) + ("; below each figure, its 95% interval" if bracketed else ""),
    ]
    yield r"\begin{table}[htbp]"
    yield r"  \centering"
    yield rf"  \caption{{{escape('. '.join(sentences))}.}}"
    yield rf"  \begin{{tabular}}{{l{'r' * len(panel.x)}}}"
    yield r"    \toprule"
    yield rf"    & \multicolumn{{{len(panel.x)}}}{{c}}{{{escape(grid.x)}}} \\"
    yield _row(grid.y, ticks(panel.x))
    yield r"    \midrule"
    rows = itertools.groupby(squares, key=lambda square: square.row)
    for label, (_, group) in zip(ticks(panel.y), rows, strict=True):
        row = list(group)
        figures = _row(label, [reading(grid.metric, square) for square in row])
        yield figures + ("[-0.9ex]" if bracketed else "")
        if bracketed:
            yield _row("", [interval(grid.metric, square) for square in row], r"\tiny ")
        if grid.tuned:
            yield _row("", [describe(square.chosen) for square in row], r"\tiny ")
    yield r"    \bottomrule"
    yield r"  \end{tabular}"
    yield r"\end{table}"


def _row(label: str, texts: list[str], size: str = "") -> str:
    return "    " + " & ".join([escape(label), *(size + escape(text) for text in texts)]) + r" \\"
