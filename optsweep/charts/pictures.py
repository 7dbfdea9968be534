"""Charts as Vega-Lite, PNG, SVG and PDF, all made offline."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optsweep.core.apart import apart
from optsweep.core.errors import OptsweepError, SpecError

if TYPE_CHECKING:
    import altair as alt

    from optsweep.analysis.models import Drawable

MEDIA_TYPES = {
    "png": "image/png",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "json": "application/json",
}


def vega_lite(chart: "alt.TopLevelMixin") -> dict[str, Any]:
    """Return a chart's definition. Its named rows bypass Altair, which would visit each number."""
    bare = chart.copy(deep=False)
    rows, bare.datasets = bare._get("datasets", {}), {}
    definition = bare.to_dict(validate=False)
    return definition | {"datasets": definition.get("datasets", {}) | rows}


def format_of(path: str | Path) -> str:
    """Return the format that a file's suffix names, or refuse it."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in MEDIA_TYPES:
        raise OptsweepError(f"cannot save a chart as {path}: end it in .png, .svg, .pdf or .json")
    return suffix


def render(chart: dict[str, Any], format: str) -> bytes:
    if format == "json":
        return json.dumps(chart, allow_nan=False).encode()
    import vl_convert

    if format == "svg":
        return vl_convert.vegalite_to_svg(chart, allowed_base_urls=[]).encode()
    if format == "png":
        return vl_convert.vegalite_to_png(chart, scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_pdf(chart, allowed_base_urls=[])


def save(chart: "alt.TopLevelMixin", path: str | Path) -> None:
    Path(path).write_bytes(render(vega_lite(chart), format_of(path)))


def render_apart(answers: list["Drawable"], format: str, **options: Any) -> list[bytes | SpecError]:
    """Draw each answer, or say why it is too large to draw.

    A child process does the work, so that a server neither stalls nor keeps the memory.
    """
    return apart(partial(_render_each, answers, format, options), "drawing the chart")


def _render_each(
    answers: list["Drawable"], format: str, options: dict[str, Any]
) -> list[bytes | SpecError]:
    pictures: list[bytes | SpecError] = []
    for answer in answers:
        try:
            pictures.append(render(vega_lite(answer.plot(**options)), format))
        except SpecError as error:
            pictures.append(error)
    return pictures
