"""The part of a client's sweep that reads its results."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from optsweep.analysis import models
from optsweep.analysis.queries import RunsQuery
from optsweep.core.errors import OptsweepError
from optsweep.exports import FORMATS

if TYPE_CHECKING:
    import pandas as pd
    from pydantic import BaseModel

    from optsweep.client.transport import Transport

Model = TypeVar("Model", bound="BaseModel")


class Results:
    """Results so far. Views of many cells take these keywords, besides their own:

    - `distance`, `gap` or `value`: judge success by this instead of the sweep's criterion.
    - `judge` and `norm`: which point is judged, and how its distance is measured.
    - `gradient_weight`: the price of a gradient in function evaluations, or "m".
    - `best_over`: parameters to tune, chosen on the even runs and judged on the odd ones.
    - any axis: keep only that value or list of values, as in `method="peds", m=[2, 10]`.

    Each view shows itself in a notebook, and has `plot()`, `save(path)` and `to_pandas()`.
    """

    id: str
    _transport: "Transport"

    def cells(self, **query: Any) -> "pd.DataFrame":
        """Return a row for each cell, with a column for each parameter."""
        from optsweep.analysis.frames import cells_frame

        return cells_frame(self.cell_records(**query))

    def cell_records(self, **query: Any) -> list[dict[str, Any]]:
        """Return the cells as the API gives them."""
        return list(self._transport.items(self._path("cells"), **_plain(query)))

    def grid(
        self, x: str | None = None, y: str | None = None, metric: str = "success_rate", **query: Any
    ) -> models.Grid:
        """Return a metric over two axes, with a panel for each combination of the others."""
        return self._view(models.Grid, "grid", x=x, y=y, metric=metric, **query)

    def curves(
        self, x: str | None = None, y: str | None = None, metric: str = "success_rate", **query: Any
    ) -> models.Curves:
        """Return a metric against `x`, with a curve for each `y`: by default, each method."""
        return self._view(models.Curves, "curves", x=x, y=y, metric=metric, **query)

    def scaling(self, by: str | None = None, **query: Any) -> models.Curves:
        """Return the ERT against m."""
        return self._view(models.Curves, "scaling", by=by, **query)

    def ecdf(self, by: str | None = None, **query: Any) -> models.Ecdf:
        """Return runtime distributions over all 51 targets, or over that of `gap`."""
        return self._view(models.Ecdf, "ecdf", by=by, **query)

    def convergence(
        self, by: str | None = None, quantity: str = "best_gap", **query: Any
    ) -> models.Convergence:
        """Return quantiles of `best_gap`, `gap`, `distance` or `ess` against cost."""
        return self._view(models.Convergence, "convergence", by=by, quantity=quantity, **query)

    def compare(self, by: str | None = None, **query: Any) -> models.Comparison:
        """Return paired tests of success between methods, or along another axis."""
        return self._view(models.Comparison, "comparison", by=by, **query)

    def cell_id(self, **filters: Any) -> str:
        """Return the id of the one cell that the filters leave, such as `method="peds", m=2`."""
        page = self._transport.get(self._path("cells"), limit=2, **_plain(filters))
        if page["total"] > 1:
            first, second = (cell["axes"] for cell in page["items"])
            axis = next((name for name in first if first[name] != second.get(name)), "cell")
            raise OptsweepError(f"{page['total']:,} cells match; choose one, such as by its {axis}")
        return page["items"][0]["id"]

    def runs(self, cell: str | None = None, **query: Any) -> "pd.DataFrame":
        """Return the runs of a cell, given its id or filters that leave just one.

        `outcome` keeps only a `success`, a `failure` or a run that `diverged`.
        """
        from optsweep.analysis.frames import runs_frame

        path, own = self._runs_path(cell, query)
        return runs_frame(list(self._transport.items(path, **own)))

    def run_page(self, cell: str | None = None, **query: Any) -> dict[str, Any]:
        """Return runs as the API gives them: `limit` of them from `offset`, and their total."""
        path, own = self._runs_path(cell, query)
        return self._transport.get(path, **own)

    def run(self, cell: str | None = None, index: int = 0, **query: Any) -> models.Run:
        """Return a run with its stored trajectory."""
        path, own = self._runs_path(cell, query)
        return self._fetch(models.Run, f"{path}/{index}", own)

    def replay(
        self,
        cell: str | None = None,
        index: int = 0,
        coordinates: int | None = None,
        **filters: Any,
    ) -> models.Replay:
        """Compute a run again, with every step and point, and check it against what was stored."""
        path, _ = self._runs_path(cell, filters)
        return self._fetch(models.Replay, f"{path}/{index}/replay", {"coordinates": coordinates})

    def export(self, path: str | Path, format: str | None = None, **query: Any) -> Path:
        """Save a file, in the format that its suffix names unless one is given.

        `.csv` and `.parquet` hold a `table`: `cells`, `runs` or `trajectories`. `.tex` is a grid,
        `.zip` is IOHprofiler data, and `.html` is a report.
        """
        path = Path(path)
        suffixes = {suffix: name for name, (suffix, _) in FORMATS.items()}
        if not (format := format or suffixes.get(path.suffix.lower())):
            raise OptsweepError(f"give a format, or end {path} in one of {', '.join(suffixes)}")
        # A download that breaks off must not replace a good file, nor pass for one.
        partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
        try:
            with partial.open("wb") as file:
                file.writelines(self.stream(format, **query))
            return partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def stream(self, format: str = "csv", **query: Any) -> Iterator[bytes]:
        """Yield an export piece by piece."""
        with self._transport.stream(self._path("export"), format=format, **_plain(query)) as file:
            yield from file.iter_bytes()

    def _path(self, rest: str) -> str:
        return f"/v1/sweeps/{self.id}/{rest}"

    def _view(self, model: type[Model], name: str, /, **query: Any) -> Model:
        return self._fetch(model, self._path(name), _plain(query))

    def _fetch(self, model: type[Model], path: str, params: dict[str, Any]) -> Model:
        return model.model_validate_json(self._transport.request("GET", path, params).content)

    def _runs_path(self, cell: str | None, query: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """Find the cell, and return what is left of the query when its filters are taken out."""
        own = {key: value for key, value in query.items() if key in RunsQuery.model_fields}
        filters = {key: value for key, value in query.items() if key not in own}
        return self._path(f"cells/{self.cell_id(cell=cell, **filters)}/runs"), _plain(own)


def _plain(query: dict[str, Any]) -> dict[str, Any]:
    """Turn NumPy's numbers and arrays into Python's."""
    return {
        key: value.tolist() if hasattr(value, "tolist") else value for key, value in query.items()
    }
