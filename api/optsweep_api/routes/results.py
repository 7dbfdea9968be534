"""A sweep's results. They can be read while it runs, and show what is in so far."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from optsweep.analysis import choices, comparison, convergence, ecdf, grid, models, queries
from optsweep.charts.pictures import MEDIA_TYPES
from optsweep.client.schemas import Page
from optsweep.exports import FORMATS
from optsweep_api.dependencies import TheService
from optsweep_services.reading import Snapshot
from optsweep_services.results import files, runs, views

router = APIRouter(prefix="/sweeps/{sweep}", tags=["results"])


def _snapshot(service: TheService, sweep: str) -> Snapshot:
    return service.snapshot(sweep)


def _offers(*media_types: str) -> dict[str, Any]:
    content: dict[str, Any] = {media_type: {} for media_type in media_types}
    return {"response_class": Response, "responses": {200: {"content": content}}}


Sweep = Annotated[Snapshot, Depends(_snapshot)]
Judging = Annotated[queries.Judging, Query()]
GridQuery = Annotated[queries.GridQuery, Query()]
SeriesQuery = Annotated[queries.SeriesQuery, Query()]


@router.get("/cells")
def list_cells(sweep: Sweep, query: Annotated[queries.CellsQuery, Query()]) -> models.CellPage:
    """Each cell's success rate with its 95% Wilson interval, its ERT and its costs."""
    return views.cells(sweep, query)


@router.get("/grid")
def get_grid(sweep: Sweep, query: GridQuery) -> models.Grid:
    """A metric over two axes, with one panel for each combination of the other axes."""
    return grid.grid(views.everything(sweep), query)


@router.get("/curves")
def get_curves(sweep: Sweep, query: GridQuery) -> models.Curves:
    """A grid to draw as curves against `x`: by default, one for each method."""
    return grid.curves(views.everything(sweep), query)


@router.get("/scaling")
def get_scaling(sweep: Sweep, query: SeriesQuery) -> models.Curves:
    """The ERT against the dimension."""
    return grid.scaling(views.everything(sweep), query)


@router.get("/ecdf")
def get_ecdf(sweep: Sweep, query: SeriesQuery) -> models.Ecdf:
    """The share of (run, target) pairs reached within each cost, never pooled over m."""
    return ecdf.ecdf(views.everything(sweep), query)


@router.get("/convergence")
def get_convergence(
    sweep: Sweep, query: Annotated[queries.ConvergenceQuery, Query()]
) -> models.Convergence:
    """Quantiles over runs against cost, for each cell."""
    return convergence.convergence(views.everything(sweep), query)


@router.get("/comparison")
def get_comparison(sweep: Sweep, query: SeriesQuery) -> models.Comparison:
    """Paired tests of success between cells that differ along one axis alone."""
    return comparison.compare(views.everything(sweep), query)


@router.get("/charts/{kind}", **_offers(*MEDIA_TYPES.values()))
def get_chart(
    sweep: Sweep, kind: choices.ChartKind, query: Annotated[queries.ChartQuery, Query()]
) -> Response:
    """The chart of a view, as Vega-Lite or a picture."""
    return Response(files.chart(sweep, kind, query), media_type=MEDIA_TYPES[query.format])


@router.get("/export", **_offers(*(media_type for _, media_type in FORMATS.values())))
def export(sweep: Sweep, query: Annotated[queries.ExportQuery, Query()]) -> Response:
    """A file, streamed: a table as CSV or Parquet, LaTeX, IOHprofiler data or an HTML report."""
    file = files.export(sweep, query)
    headers = {"Content-Disposition": f'attachment; filename="{file.name}"'}
    return StreamingResponse(file.content, media_type=file.media_type, headers=headers)


@router.get("/cells/{cell}")
def get_cell(sweep: Sweep, cell: str, judging: Judging) -> models.CellRow:
    """One cell."""
    return runs.cell(sweep, cell, judging)


@router.get("/cells/{cell}/runs")
def list_runs(
    sweep: Sweep, cell: str, query: Annotated[queries.RunsQuery, Query()]
) -> Page[models.RunRow]:
    """A cell's runs, in index order."""
    return runs.runs(sweep, cell, query)


@router.get("/cells/{cell}/runs/{index}")
def get_run(sweep: Sweep, cell: str, index: int, judging: Judging) -> models.Run:
    """A run with its stored trajectory."""
    return runs.run(sweep, cell, index, judging)


@router.get("/cells/{cell}/runs/{index}/replay")
def replay_run(
    sweep: Sweep, cell: str, index: int, query: Annotated[queries.ReplayQuery, Query()]
) -> models.Replay:
    """The run computed again with every step and point, and checked against what was stored."""
    return runs.replay(sweep, cell, index, query.coordinates)


@router.get("/cells/{cell}/runs/{index}/charts/{kind}", **_offers(*MEDIA_TYPES.values()))
def get_run_chart(
    sweep: Sweep,
    cell: str,
    index: int,
    kind: choices.RunChartKind,
    query: Annotated[queries.RunChartQuery, Query()],
) -> Response:
    """The run's paths over its function, or its stored trajectory."""
    content = files.run_chart(sweep, cell, index, kind, query)
    return Response(content, media_type=MEDIA_TYPES[query.format])
