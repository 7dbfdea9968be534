"""Write tables as LaTeX, cut into floats that each fit a page."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from optsweep.analysis.latex_escaping import CHARACTER_MACRO, escape
from optsweep.analysis.table import Table, Tile

#: What fits a page of LaTeX. A list is shrunk to its width, and a grid is not.
_PAGE_LINES = 36
_GRID_COLUMNS = 8
_LIST_COLUMNS = 20
_ENTRY_LENGTH = 60
#: TeX sets a caption on one line first, and has a greatest length.
_CAPTION_LENGTH = 1200
#: LaTeX stops when 52 floats wait for a page.
_WAITING_FLOATS = 16


def latex(title: str, notes: Sequence[str], tables: Sequence[Table], bold: bool = False) -> str:
    """Write tables, with the best of each row in `bold` if asked."""
    apart = sum(map(len, notes)) > _CAPTION_LENGTH
    captioned = ["The notes are in the text"] if apart else notes
    parts = []
    pieces = (piece for table in tables for piece in _pieces(table))
    for count, piece in enumerate(pieces):
        if count and count % _WAITING_FLOATS == 0:
            parts.append(r"\clearpage")
        parts.append("\n".join(_float(title, captioned, piece, bold)))
    if apart:
        parts += [f"{escape(note)}." for note in notes]

    packages = "booktabs" if all(table.over for table in tables) else "booktabs,graphicx"
    heading = [f"% Written by optsweep. Needs \\usepackage{{{packages}}}."]
    if any(r"\optsweepchar" in part for part in parts):
        heading.append(CHARACTER_MACRO)
    return "\n\n".join([*heading, *parts]) + "\n"


def _pieces(table: Table) -> Iterator[Table]:
    """Cut a table into some that each fit a page, since a float never breaks."""
    figures = range(table.names, len(table.heads))
    most = _GRID_COLUMNS if table.over else _LIST_COLUMNS
    for some in np.array_split(figures, max(math.ceil(len(figures) / most), 1)):
        columns = [*range(table.names), *some]
        heads = [table.heads[k] for k in columns]
        rows: list[Sequence[Any]] = []
        filled = 0
        for whole in table.rows:
            row = [whole[k] for k in columns]
            lines = max(sum(len(_wrapped(line)) for line in _tile(entry).lines) for entry in row)
            if rows and filled + lines > _PAGE_LINES:
                yield table._replace(heads=heads, rows=rows)
                rows = []
                filled = 0
            rows.append(row)
            filled += lines
        yield table._replace(heads=heads, rows=rows)


def _float(title: str, notes: Sequence[str], table: Table, bold: bool) -> Iterator[str]:
    caption = ". ".join([": ".join(filter(None, [title, table.title])), *notes])
    figures = len(table.heads) - table.names
    yield r"\begin{table}[htbp]"
    yield r"  \centering"
    yield rf"  \caption[{{{escape(title, only_codes=True)}}}]{{{escape(caption)}.}}"
    yield r"  \smallskip"
    if not table.over:  # A list has many columns.
        yield r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"  \begin{{tabular}}{{{'l' * table.names}{'r' * figures}}}"
    yield r"    \toprule"
    if table.over:
        yield rf"    & \multicolumn{{{figures}}}{{c}}{{{escape(table.over)}}} \\"
    yield rf"    {' & '.join(map(_entry, table.heads))} \\"
    yield r"    \midrule"
    for row in table.rows:
        yield from _row([_tile(entry) for entry in row], bold)
    yield r"    \bottomrule"
    yield r"  \end{tabular}" if table.over else r"  \end{tabular}}"
    yield r"\end{table}"


def _row(tiles: Sequence[Tile], bold: bool) -> Iterator[str]:
    depth = max(len(tile.lines) for tile in tiles)
    below = "[0.6ex]" if depth > 1 else ""
    for k in range(depth):
        texts = [_entry("".join(tile.lines[k : k + 1])) for tile in tiles]
        if k:
            texts = [text and rf"\tiny {text}" for text in texts]
        elif bold:
            texts = [
                rf"\textbf{{\boldmath {text}}}" if tile.best else text
                for tile, text in zip(tiles, texts, strict=True)
            ]
        space = "[-0.9ex]" if k + 1 < depth else below
        yield rf"    {' & '.join(texts)} \\{space}"


def _tile(entry: Any) -> Tile:
    return entry if isinstance(entry, Tile) else Tile([entry])


def _entry(text: str) -> str:
    lines = [escape(line) for line in _wrapped(text)]
    if len(lines) == 1:
        return lines[0]
    return r"\begin{tabular}[t]{@{}l@{}}" + r"\\".join(lines) + r"\end{tabular}"


def _wrapped(text: str) -> list[str]:
    """Break a long entry, such as a point, and cut one that would fill more than a page."""
    if len(text) <= _ENTRY_LENGTH:
        return [text]
    return textwrap.wrap(text, _ENTRY_LENGTH, max_lines=_PAGE_LINES, placeholder=" …") or [""]
