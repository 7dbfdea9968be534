"""The runs of one cell."""

from typing import Any, Literal, Self

import numpy as np

from optsweep.analysis import captions, labels, reading
from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.queries import Judging, Paging
from optsweep.analysis.selection import Selection
from optsweep.analysis.table import Frame, Table, frame
from optsweep.core.schema import Figure, Page, Schema, figures_of, listed
from optsweep.runs import Runs
from optsweep.statistics.tally import spent, succeeded
from optsweep.views.base import View


class RunRow(Schema):
    index: int
    success: bool | None
    """Null if it is withheld."""
    criterion: str
    diverged: bool
    final_value: Figure
    final_gap: Figure
    final_distance: Figure
    nearest_distance: Figure
    """Of the last particles, where `final_distance` is of the returned point."""
    final_x: list[Figure]
    best_value: Figure
    steps: int
    evaluations: int
    gradients: int
    cpu_seconds: float
    runtime: Figure
    """The cost at which the run reached the target of its cell's ERT, if it did."""


class RunsQuery(Judging, Paging):
    outcome: Literal["success", "failure", "diverged"] | None = None
    """Keep only these runs. Failures include the runs that diverged."""


class RunList(View, Page[RunRow]):
    """List the runs of a cell, in the order of their indices."""

    command = kind = "runs"
    route = "cells/{cell}/runs"
    position = 91
    drawn = False
    Query = RunsQuery
    glance = {"limit": 20}

    @classmethod
    def compute(cls, selection: Selection, query: RunsQuery) -> Self:
        (member,) = selection.members
        matching = (
            _with_outcome(selection, query.outcome) if query.outcome else range(member.tally.runs)
        )
        page = np.array(matching[query.offset : query.offset + query.limit], int)
        items = []
        span = range(page[0], page[-1] + 1) if len(page) else range(0)
        for _, batches in reading.batches(selection, "hits", "final_x", span=span):
            for indices, stored in batches:
                items += run_rows(selection, member, stored, np.isin(indices, page))
        title = f"Runs of {labels.describe(member.axes)}"
        notes = [*captions.criteria(selection), *captions.cutting(selection)]
        return cls(title=title, notes=notes, items=items, total=len(matching))

    def tables(self, digits: int | None = None) -> list[Table]:
        finals = "final_value", "best_value", "final_gap", "final_distance"
        fields = [*finals, "steps", "evaluations", "gradients", "final_x"]
        rows = [
            [str(run.index), labels.outcome(run.success, run.diverged)]
            + [labels.entry(getattr(run, name), digits) for name in fields]
            for run in self.items
        ]
        return [Table(["run", "outcome", *(f.replace("_", " ") for f in fields)], rows, names=2)]

    def to_pandas(self) -> Frame:
        table = frame(map(dict, self.items), figures_of(RunRow))
        return table.reindex(columns=list(RunRow.model_fields))


def _with_outcome(selection: Selection, outcome: str) -> np.ndarray:
    found = [np.arange(0)]
    for member, batches in reading.batches(selection):
        for indices, stored in batches:
            success = succeeded(stored.metrics, member.criterion, member.cell.landscape)
            kept = (success == (outcome == "success")) & member.judgeable
            found.append(indices[stored.metrics["diverged"] if outcome == "diverged" else kept])
    return np.concatenate(found)


def run_columns(selection: Selection, member: CellResult, runs: Runs) -> dict[str, np.ndarray]:
    """Return the figures of runs by name. One that is undefined is NaN."""
    metrics = runs.metrics
    landscape = member.cell.landscape
    reached, evaluations, gradients = spent(runs, member.target)
    cost = evaluations + float(selection.weight(member.cell)) * gradients
    success = succeeded(metrics, member.criterion, landscape)
    minimum = None if member.wrong_minimum else member.minimum
    return {
        "success": np.ma.masked_array(success, not member.judgeable),
        **{name: metrics[name] for name in metrics.dtype.names or ()},
        "final_gap": metrics["final_value"] - (np.nan if minimum is None else minimum),
        "runtime": np.where(reached, cost, np.nan),
    }


def run_rows(
    selection: Selection, member: CellResult, runs: Runs, kept: np.ndarray
) -> list[RunRow]:
    columns = {"index": runs.first + np.arange(len(runs)), "final_x": runs.final_x}
    columns |= run_columns(selection, member, runs)
    rows = zip(*(listed(column[kept]) for column in columns.values()), strict=True)
    return [
        RunRow(**dict(zip(columns, row, strict=True)), criterion=member.criterion.text)
        for row in rows
    ]


def run_names(member: CellResult, index: int) -> dict[str, Any]:
    names = {axis: member.axes[axis] for axis in ("method", "function")}
    settings = {axis: value for axis, value in member.axes.items() if axis not in names}
    return {
        "title": f"Run {index} of {labels.describe(names)}",
        "settings": labels.describe(settings),
    }
