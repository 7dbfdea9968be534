"""The options that the commands on results share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from optsweep.analysis import choices

_JUDGING = "Judging runs"

X = Annotated[str | None, Option("--x", "-x", help="The axis of the columns.")]
Y = Annotated[str | None, Option("--y", "-y", help="The axis of the rows.")]
By = Annotated[str | None, Option(help="The axis to set side by side; by default the method.")]
Metric = Annotated[choices.Metric, Option(help="What a square shows.")]
Quantity = Annotated[choices.Quantity, Option(help="What a convergence curve follows.")]
Where = Annotated[
    list[str] | None,
    Option("--where", "-w", metavar="AXIS=VALUE", help="Keep only these cells. Can be repeated."),
]
BestOver = Annotated[
    list[str] | None,
    Option(metavar="AXIS", help="Keep the best cell along this axis, judged on held-out runs."),
]
Distance = Annotated[
    float | None,
    Option(help="Success is ending this near the minimizer.", rich_help_panel=_JUDGING),
]
Gap = Annotated[
    float | None, Option(help="Success is ending this near the minimum.", rich_help_panel=_JUDGING)
]
Value = Annotated[
    float | None, Option(help="Success is ending at or below this value.", rich_help_panel=_JUDGING)
]
Judge = Annotated[
    choices.Judge | None,
    Option(help="Judge the returned point, or any particle.", rich_help_panel=_JUDGING),
]
Norm = Annotated[
    choices.Norm | None, Option(help="How a distance is measured.", rich_help_panel=_JUDGING)
]
Weight = Annotated[
    str | None,
    Option(
        help="The price of a gradient in evaluations: a number, or m.", rich_help_panel=_JUDGING
    ),
]
Cell = Annotated[str | None, Option(help="The cell's id. Or give --where filters that leave one.")]
Index = Annotated[int, Option("--index", "-i", help="Which run of the cell.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]
Plot = Annotated[Path | None, Option(help="Save the chart too, as .png, .svg or .pdf.")]


def asked(context: typer.Context, *own: str) -> dict[str, Any]:
    """Return the options that were given, as a query, without those that the command uses."""
    unused = {"sweep", "as_json", "plot", *own}
    options = {name: value for name, value in context.params.items() if name not in unused}
    return {name: value for name, value in options.items() if value not in (None, (), [])}
