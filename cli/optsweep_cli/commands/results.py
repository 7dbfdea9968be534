"""Commands that show and save a sweep's results: one for each view. None needs a running server."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import BaseModel

from optsweep.analysis.queries import TableStyle
from optsweep.charts.pictures import format_of
from optsweep.client.sweep import Sweep
from optsweep.core.errors import OptsweepError
from optsweep.core.schema import Schema
from optsweep.exports import ExportQuery, exporter
from optsweep.views import opening, views
from optsweep.views.base import View
from optsweep_cli.connection import reading
from optsweep_cli.terminal import AsJson, SweepId, check_place, say

_DRAWN = {view.kind: view for view in views().values() if view.drawn}
Kind: Any = Literal[*_DRAWN]


class OneCell(Schema):
    cell: str | None = None
    """The cell's id. Or give --where filters that leave one."""
    where: list[str] = []
    """Filters, each `axis=value`."""


class OneRun(OneCell):
    index: int = 0
    """Which run of the cell."""


def _models(view: type[View]) -> list[type[BaseModel]]:
    return [view.Query, *([], [OneCell], [OneRun])[view.route.count("{")]]


def _unpaged(query: dict[str, Any]) -> dict[str, Any]:
    """A file has all the rows of a list."""
    return {key: value for key, value in query.items() if key != "limit"}


def _command(view: type[View]) -> Callable[..., None]:
    def command(
        sweep: SweepId,
        as_json: AsJson = False,
        plot: Annotated[
            Path | None,
            typer.Option("--save", "--plot", help="Save it too: .png, .svg, .pdf, .csv or .tex."),
        ] = None,
        intervals: Annotated[
            bool, typer.Option("--intervals", help="Show each interval of a wide grid.")
        ] = False,
        **query: Any,
    ) -> None:
        style = TableStyle.model_construct(
            **{k: query.pop(k) for k in query.keys() & {"digits", "bold"}}
        )
        check_file(plot, view)
        shown = query if as_json else view.glance | query
        saved = query if as_json else _unpaged(view.glance) | query
        with reading() as client:
            ask = partial(client.sweep(sweep).view, view.command)
            answer = ask(**shown)
            show(answer, as_json, style, intervals)
            if plot:
                _save(answer if saved == shown else ask(**saved), plot, style)

    command.__doc__ = view.__doc__
    return command


def plot(
    sweep: SweepId,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A .png, .svg or .pdf; by default KIND.png.")
    ] = None,
    kind: Annotated[
        Kind,
        typer.Option(help="Paths and trajectory are of one run: choose its cell with --where."),
    ] = "heatmap",
    columns: Annotated[int, typer.Option(min=1, help="Panels in a row.")] = 3,
    **query: Any,
) -> None:
    """Save a chart, offline."""
    view, out = _DRAWN[kind], out or Path(f"{kind}.png")
    format_of(out)
    check_file(out)
    if stray := query.keys() - {key for model in _models(view) for key in model.model_fields}:
        raise OptsweepError(f"--{min(stray).replace('_', '-')} does not apply to --kind {kind}")
    with reading() as client:
        answer = client.sweep(sweep).view(view.command, **_unpaged(view.glance) | query)
    answer.save(out, columns=columns)
    say(f"Saved {out}")


def export(
    sweep: SweepId,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The file; by default, standard output.")
    ] = None,
    **query: Any,
) -> None:
    """Export CSV, Parquet, LaTeX, IOHprofiler data (.zip), an HTML report or all (.optsweep)."""
    check_file(out)
    is_text = exporter(query.get("format", "csv")).MEDIA_TYPE.startswith("text/")
    if out is None and not is_text and sys.stdout.isatty():
        raise OptsweepError(f"{query['format']} is not text; name a file with --out")
    with reading() as client:
        if out is None:
            sys.stdout.buffer.writelines(client.sweep(sweep).stream(**query))
        else:
            say(f"Saved {client.sweep(sweep).export(out, **query)}")


def check_file(path: Path | None, view: type[View] | None = None) -> None:
    """Refuse a file that could not be saved, before any work is done for it."""
    if path and view and format_of(path, tables=True) not in ("csv", "latex") and not view.drawn:
        raise OptsweepError(f"cannot save {path}: a list has no chart; end it in .csv or .tex")
    check_place(path)


def show(answer: Any, as_json: bool, style: TableStyle, intervals: bool) -> None:
    from optsweep_cli.printing import print_answer  # Rich is slow to import.

    if not as_json:
        print_answer(answer, style.digits, intervals)
    elif answer.command in ("cells", "trials", "thresholds"):
        print(json.dumps(answer.model_dump(mode="json")["items"]))
    else:
        print(answer.model_dump_json())


def _save(answer: View, path: Path, style: TableStyle) -> None:
    answer.save(path, **(dict(style) if path.suffix.lower() == ".tex" else {}))
    say(f"Saved {path}")


def report(sweep: Sweep, as_json: bool, plot: Path | None) -> None:
    """Show a sweep that has ended."""
    text, picture = opening(sweep.spec)
    show(sweep.view("cells" if as_json else text), as_json, TableStyle(), False)
    if text == "importance" and not as_json:
        print()
        show(sweep.view("trials", limit=10), False, TableStyle(), False)
    if plot:
        sweep.view(picture).save(plot)
        say(f"Saved {plot}")


def commands() -> dict[str, tuple[Callable[..., None], list[Any]]]:
    """Each command, with the models whose keys are its further options."""
    drawn = [model for view in reversed(_DRAWN.values()) for model in _models(view)]
    own = {name: (_command(view), [TableStyle, *_models(view)]) for name, view in views().items()}
    return {**own, "plot": (plot, drawn), "export": (export, [ExportQuery])}
