"""An answer as text in rows, for the terminal, the page, a report and LaTeX; and as a DataFrame."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pd.DataFrame"


class Tile(NamedTuple):
    """A figure above its details, such as its interval. It may be the `best` of its row."""

    lines: list[str]
    colour: str | None = None
    best: bool = False


class Table(NamedTuple):
    """The first `names` columns tell the rows apart. `over` names the axis of the others."""

    heads: Sequence[str]
    rows: Sequence[Sequence[Any]]
    names: int = 1
    title: str = ""
    over: str = ""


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
        "−": "$-$",
        "…": r"\dots{}",
        "≤": r"$\le$",
        "×": r"$\times$",
        "∞": r"$\infty$",
    }
)


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def latex(title: str, notes: Sequence[str], tables: Sequence[Table], bold: bool = False) -> str:
    """Write tables, with the best of each row in `bold` if asked."""
    packages = "booktabs" if all(table.over for table in tables) else "booktabs,graphicx"
    parts = [f"% Written by optsweep. Needs \\usepackage{{{packages}}}."]
    parts += ["\n".join(_latex(title, notes, table, bold)) for table in tables]
    return "\n\n".join(parts) + "\n"


def _latex(title: str, notes: Sequence[str], table: Table, bold: bool) -> Iterator[str]:
    caption = ". ".join([": ".join(filter(None, [title, table.title])), *notes])
    figures = len(table.heads) - table.names
    yield r"\begin{table}[htbp]"
    yield r"  \centering"
    yield rf"  \caption[{{{escape(title)}}}]{{{escape(caption)}.}}"
    yield r"  \smallskip"
    if not table.over:  # A list has many columns.
        yield r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"  \begin{{tabular}}{{{'l' * table.names}{'r' * figures}}}"
    yield r"    \toprule"
    if table.over:
        yield rf"    & \multicolumn{{{figures}}}{{c}}{{{escape(table.over)}}} \\"
    yield rf"    {' & '.join(map(escape, table.heads))} \\"
    yield r"    \midrule"
    for row in table.rows:
        tiles = [entry if isinstance(entry, Tile) else Tile([entry]) for entry in row]
        depth = max(len(tile.lines) for tile in tiles)
        for k in range(depth):
            texts = [escape("".join(tile.lines[k : k + 1])) for tile in tiles]
            if k:
                texts = [text and rf"\tiny {text}" for text in texts]
            elif bold:
                texts = [
                    rf"\textbf{{\boldmath {text}}}" if tile.best else text
                    for tile, text in zip(tiles, texts, strict=True)
                ]
            yield rf"    {' & '.join(texts)} \\" + (
                "[-0.9ex]" if k + 1 < depth else "[0.6ex]" * (k > 0)
            )
    yield r"    \bottomrule"
    yield r"  \end{tabular}" + "}" * (not table.over)
    yield r"\end{table}"


def frame(rows: Iterable[Mapping[str, Any]], figures: Iterable[str] = ()) -> Frame:
    """A column of `figures` that is all null must still be a column of numbers."""
    import pandas as pd

    table = pd.DataFrame(list(rows))
    return table.astype({name: float for name in figures if name in table})


def beside(row: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """Put parameters after a row's own columns, renaming any that would hide one."""
    return {**row, **{f"param_{n}" if n in row else n: value for n, value in params.items()}}


def inert(text: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if isinstance(text, str) and re.match(r"\s*[=+\-@]", text) else text
