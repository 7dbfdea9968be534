"""A grid as coloured text."""

import itertools
from collections.abc import Iterator

from rich.cells import cell_len
from rich.columns import Columns
from rich.text import Text

from optsweep.analysis.labels import BLANKS, RATES, describe, interval, reading, runs_behind, ticks
from optsweep.analysis.models import Blank, Grid, Panel, Square
from optsweep.charts.colours import Shading, ink
from optsweep_cli.terminal import out

MOST_SQUARES = 5000
MEANINGS: dict[Blank, str] = {
    "missing": "no runs yet",
    "error": "the cell's code raised",
    "infinite": "infinite",
    "undefined": "undefined, since the minimum is unknown",
}


def print_grid(grid: Grid, intervals: bool = False) -> None:
    """Print the panels side by side, as many as fit. Narrow ones always show their intervals."""
    intervals = intervals or all(len(panel.x) <= 3 for panel in grid.panels)
    sizes = itertools.accumulate((len(p.x) * len(p.y) for p in grid.panels), initial=0)
    panels = [p for p, before in zip(grid.panels, sizes, strict=False) if before < MOST_SQUARES]
    shading = Shading.of(grid)
    blocks = [block for panel in panels for block in _blocks(grid, panel, shading, intervals)]
    out.print(Text(grid.title, style="bold"), end="\n\n")
    out.print(Columns(blocks, padding=(1, 4)), end="\n")
    out.print()
    for note in _notes(grid, panels, intervals):
        out.print(Text(note, style="dim"))


def _blocks(grid: Grid, panel: Panel, shading: Shading, intervals: bool) -> Iterator[Text]:
    """Yield the panel in one block, or in several if it is wider than the terminal."""
    squares = list(panel.squares())
    stacked = [_lines(grid, square, intervals) for square in squares]
    xs, ys, corner = ticks(panel.x), ticks(panel.y), f"{grid.y} \\ {grid.x}"
    side = max(map(cell_len, [corner, *ys]))
    width = max(map(cell_len, itertools.chain(xs, *stacked))) + 1
    fitting = max((out.width - side - 1) // (width + 1), 1)
    for start in range(0, len(xs), fitting):
        columns = range(start, min(start + fitting, len(xs)))
        lines = [Text(panel.title, style="bold")] if panel.title else []
        heads = [_right(corner, side), *(_right(xs[column], width) for column in columns)]
        lines.append(Text(" ".join(heads), style="dim"))
        for row, label in enumerate(ys):
            places = [row * len(xs) + column for column in columns]
            for depth in range(len(stacked[0])):
                line = Text().append(_right(label * (depth == 0), side) + " ", style="dim")
                for place in places:
                    text = _right(stacked[place][depth], width) + " "
                    line.append(text, style=_style(squares[place], shading))
                lines.append(line)
        yield Text("\n").join(lines)


def _lines(grid: Grid, square: Square, intervals: bool) -> list[str]:
    lines = [reading(grid.metric, square)]
    if intervals and grid.metric not in ("steps", "evaluations", "cpu_seconds"):
        lines.append(interval(grid.metric, square))
    if grid.tuned:
        lines.append(describe(square.chosen))
    return lines


def _right(text: str, width: int) -> str:
    return " " * (width - cell_len(text)) + text


def _style(square: Square, shading: Shading) -> str:
    if square.blank:
        return "bold red" if square.blank == "error" else ""
    colour = shading.colour(square.value)
    return f"{ink(colour)} on {colour}"


def _notes(grid: Grid, panels: list[Panel], intervals: bool) -> Iterator[str]:
    squares = [square for panel in panels for square in panel.squares()]
    widths = [s.high - s.low for s in squares if s.low is not None and s.high is not None]
    precision = ""
    if widths and intervals:
        precision = "; below each figure, its 95% interval"
    elif widths and grid.metric in RATES:
        precision = f"; 95% intervals are at most {100 * max(widths):.1f} points wide"
    yield ". ".join([*grid.notes, runs_behind(panels) + precision]) + "."
    blanks = {square.blank for square in squares}
    yield from (f"{BLANKS[blank]}: {text}." for blank, text in MEANINGS.items() if blank in blanks)
    if len(panels) < len(grid.panels):
        yield f"{len(grid.panels) - len(panels):,} more panels are left out; choose with --where."
