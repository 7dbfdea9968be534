"""A sweep's results as views, pictures and files."""

from collections.abc import Iterator
from functools import partial

from optsweep.analysis.scope import Scope
from optsweep.charts import pictures
from optsweep.core.errors import SpecError
from optsweep.exports import ExportQuery, exporter
from optsweep.views.base import View


def chart(answer: View, format: str, columns: int) -> bytes:
    if format == "json":
        return pictures.render(answer.plot(columns), format)
    (picture,) = pictures.render_apart([partial(answer.plot, columns)], format)
    if isinstance(picture, SpecError):
        raise picture
    return picture


def export(sweep: Scope, query: ExportQuery) -> tuple[str, Iterator[bytes]]:
    """Return the file's name and its content."""
    module, table = exporter(query.format), f"-{query.table}" * (query.format in ("csv", "parquet"))
    selection = query.select(sweep)
    name = f"optsweep-{selection.summary['id']}{table}{module.SUFFIX}"
    return name, module.write(selection, query)
