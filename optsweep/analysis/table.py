"""An answer as text in rows, for the terminal, the page, a report and LaTeX; and as a DataFrame."""

import re
from collections.abc import Iterable, Mapping, Sequence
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
