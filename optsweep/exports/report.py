"""One HTML file that needs nothing else: charts, tables, the spec and the versions used."""

import base64
import io
import platform
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from typing import Any

import jinja2
from ruamel.yaml import YAML

from optsweep.analysis import labels
from optsweep.analysis.cells import cell_rows
from optsweep.analysis.comparison import compare
from optsweep.analysis.convergence import convergence
from optsweep.analysis.ecdf import ecdf
from optsweep.analysis.grid import grid
from optsweep.analysis.layout import varying
from optsweep.analysis.models import View
from optsweep.analysis.queries import ConvergenceQuery, GridQuery, Query
from optsweep.analysis.selection import Selection
from optsweep.analysis.tuning import select
from optsweep.charts.pictures import render_apart
from optsweep.client.schemas import SweepSummary
from optsweep.core.errors import SpecError

MOST_ROWS = 1000
PACKAGES = ("optsweep", "numpy", "numba", "scipy", "cma", "ray")

_templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)


def report(
    sweep: Selection, query: GridQuery, summary: SweepSummary, computed_by: Iterable[str]
) -> Iterator[bytes]:
    selection = select(sweep, query, query.metric)
    series = ConvergenceQuery(**query.model_dump(include=set(Query.model_fields)))
    views: dict[str, Callable[[], View]] = {
        "Success rate": lambda: grid(sweep, query.model_copy(update={"metric": "success_rate"})),
        "Expected running time": lambda: grid(sweep, query.model_copy(update={"metric": "ert"})),
        "Runtime distribution": lambda: ecdf(sweep, series),
        "Convergence": lambda: convergence(sweep, series),
    }
    if query.metric not in ("success_rate", "ert"):
        views = {query.metric: lambda: grid(sweep, query)} | views
    if len(varying(selection)) > 1:
        views["Paired comparisons"] = lambda: compare(sweep, series)

    pictures, left_out = _draw(views)
    versions = {name: metadata.version(name) for name in PACKAGES}
    page = _templates.get_template("report.html").render(
        sweep=summary,
        filters=query.where,
        notes=selection.caption(*selection.criterion_notes, selection.cost_note)["notes"],
        pictures=pictures,
        left_out=left_out,
        cells=list(cell_rows(selection.only(selection.members[:MOST_ROWS]))),
        cells_total=len(selection.members),
        spec=_yaml(sweep.spec.model_dump(mode="json", exclude_none=True)),
        computed_by=sorted(computed_by),
        versions={"Python": platform.python_version()} | versions,
        labels=labels,
    )
    return iter([page.encode()])


def _draw(views: dict[str, Callable[[], View]]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the charts in base 64, and the reasons for those that cannot be drawn.

    As images, the charts can neither run a script nor reach the rest of the page.
    """
    answers, pictures, left_out = {}, {}, {}
    for name, view in views.items():
        try:
            answers[name] = view()
        except SpecError as error:
            left_out[name] = error.faults[0].cause
    for name, svg in zip(answers, render_apart([*answers.values()], "svg"), strict=True):
        if isinstance(svg, SpecError):
            left_out[name] = svg.faults[0].cause
        else:
            pictures[name] = base64.b64encode(svg).decode()
    return pictures, left_out


def _yaml(data: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), io.StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(data, text)
    return text.getvalue()
