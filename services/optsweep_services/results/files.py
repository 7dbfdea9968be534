"""Charts and exports. Each format loads its libraries when it is first asked for."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from optsweep.analysis.choices import ChartFormat, ChartKind, ExportFormat, RunChartKind
from optsweep.analysis.comparison import compare
from optsweep.analysis.convergence import convergence
from optsweep.analysis.ecdf import ecdf
from optsweep.analysis.grid import curves, grid, scaling
from optsweep.analysis.models import Drawable, View
from optsweep.analysis.queries import ChartQuery, ExportQuery, RunChartQuery
from optsweep.analysis.selection import Selection
from optsweep.analysis.tuning import select
from optsweep.charts import pictures
from optsweep.core.errors import SpecError
from optsweep.exports import FORMATS
from optsweep_services.reading import Snapshot
from optsweep_services.results import runs
from optsweep_services.results.views import everything

VIEWS: dict[ChartKind, Callable[[Selection, Any], View]] = {
    "heatmap": grid,
    "curves": curves,
    "scaling": scaling,
    "ecdf": ecdf,
    "convergence": convergence,
    "comparison": compare,
}


class Export(NamedTuple):
    name: str
    media_type: str
    content: Iterator[bytes]


def chart(snapshot: Snapshot, kind: ChartKind, query: ChartQuery) -> bytes:
    return _drawn(VIEWS[kind](everything(snapshot), query), query.format, columns=query.columns)


def run_chart(
    snapshot: Snapshot, cell: str, index: int, kind: RunChartKind, query: RunChartQuery
) -> bytes:
    if kind == "trajectory":
        return _drawn(runs.run(snapshot, cell, index, query), query.format)
    return _drawn(runs.replay(snapshot, cell, index, coordinates=2), query.format)


def _drawn(answer: Drawable, format: ChartFormat, **options: Any) -> bytes:
    if format == "json":
        return pictures.render(pictures.vega_lite(answer.plot(**options)), format)
    (picture,) = pictures.render_apart([answer], format, **options)
    if isinstance(picture, SpecError):
        raise picture
    return picture


def export(snapshot: Snapshot, query: ExportQuery) -> Export:
    """Check the query at once, and stream the content afterwards."""
    suffix, media_type = FORMATS[query.format]
    table = f"-{query.table}" if query.format in ("csv", "parquet") else ""
    name = f"optsweep-{snapshot.sweep.id}{table}{suffix}"
    return Export(name, media_type, _content(snapshot, query.format, query))


def _content(snapshot: Snapshot, format: ExportFormat, query: ExportQuery) -> Iterator[bytes]:
    sweep = everything(snapshot)
    match format:
        case "csv" | "parquet":
            from optsweep.exports.tabular import csv, parquet

            write = csv if format == "csv" else parquet
            return write(select(sweep, query, query.metric), query.table)
        case "iohprofiler":
            from optsweep.exports.iohprofiler import iohprofiler

            return iohprofiler(select(sweep, query, query.metric))
        case "latex":
            from optsweep.exports.latex import latex

            return latex(grid(sweep, query))
        case "html":
            from optsweep.exports.report import report

            origins = set(map(runs.computed_by, snapshot.runs(snapshot.standings, parts=())))
            return report(sweep, query, snapshot.sweep, origins)
