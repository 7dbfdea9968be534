"""A grid as LaTeX tables, one for each panel."""

from collections.abc import Iterator

from optsweep.analysis.selection import Selection
from optsweep.exports import ExportQuery
from optsweep.views.grid import Grid

SUFFIX = ".tex"
MEDIA_TYPE = "text/x-tex; charset=utf-8"


def write(selection: Selection, query: ExportQuery) -> Iterator[bytes]:
    return iter([Grid.compute(selection, query).text("latex", query).encode()])
