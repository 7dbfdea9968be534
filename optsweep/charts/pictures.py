"""Charts as Vega-Lite, PNG, SVG and PDF, all made offline."""

import json
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optsweep.errors import OptsweepError

if TYPE_CHECKING:
    import altair as alt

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


def render_apart(charts: list[dict[str, Any]], format: str) -> list[bytes]:
    """Render in a child process, so that a server neither stalls nor keeps the memory."""
    command = [sys.executable, "-P", "-m", __name__, format]
    done = subprocess.run(
        command, input=json.dumps(charts).encode(), stdout=subprocess.PIPE, check=True
    )
    return [bytes.fromhex(line.decode()) for line in done.stdout.splitlines()]


if __name__ == "__main__":
    for definition in json.load(sys.stdin):
        print(render(definition, sys.argv[1]).hex())
