"""What was stored of one run."""

from typing import Any, Self

import numpy as np

from optsweep.analysis import labels
from optsweep.analysis.queries import Judging
from optsweep.analysis.selection import Selection
from optsweep.analysis.table import Frame, Table, frame
from optsweep.codec import IMPORTED
from optsweep.core.schema import Figure, Schema, listed
from optsweep.runs import CHECKPOINT
from optsweep.views.base import View
from optsweep.views.runs import RunRow, run_names, run_rows


class Checkpoint(Schema):
    step: int
    evaluations: int
    gradients: int
    value: Figure
    best_value: Figure
    distance: Figure
    ess: Figure
    x: list[Figure]


class Run(RunRow, View):
    """A run with its stored checkpoints."""

    command = kind = "trajectory"
    route, position = "cells/{cell}/runs/{index}", 92
    Query = Judging

    settings: str
    computed_by: str
    """The version and the kind of CPU, and the file that it was imported from, if any."""
    trajectory: list[Checkpoint]

    @classmethod
    def compute(cls, selection: Selection, query: Judging) -> Self:
        (member,), runs = selection.members, (stored := selection.run()).runs
        (row,) = run_rows(selection, member, runs, np.array([True]))
        checkpoints = [
            Checkpoint(**dict(zip(CHECKPOINT, numbers, strict=False)), x=numbers[len(CHECKPOINT) :])
            for numbers in listed(runs.trajectory[0])
            if numbers[0] is not None
        ]
        names = run_names(member, runs.first)
        outcome = f"Outcome: {labels.outcome(row.success, row.diverged)}"
        notes = [names["settings"], outcome, *selection.criterion_notes, *selection.cutting_notes]
        notes += [f"Computed by {stored.computed_by}"] * (IMPORTED in stored.machine)
        return cls(
            **dict(row),
            **names,
            computed_by=stored.computed_by,
            notes=notes,
            trajectory=checkpoints,
        )

    def tables(self, digits: int | None = None) -> list[Table]:
        points = [dict(point) for point in self.trajectory]
        fields = [name for name in points[0] if any(p[name] not in (None, []) for p in points)]
        return [
            Table(fields, [[labels.entry(p[name], digits) for name in fields] for p in points], 0)
        ]

    def to_pandas(self) -> Frame:
        rows = (
            point.model_dump(exclude={"x"}) | {f"x{k}": x for k, x in enumerate(point.x)}
            for point in self.trajectory
        )
        return frame(rows, ["value", "best_value", "distance", "ess"])

    def chart(self, columns: int) -> Any:
        """Draw the value and the best value, and the distance."""
        import altair as alt

        from optsweep.charts import style

        legend = style.Legend("", ["current", "best so far"])
        charts = []
        for title, fields in (("Value", ("value", "best_value")), ("Distance", ("distance",))):
            rows = [
                {"step": point.step, "series": series, "number": getattr(point, field)}
                for series, field in zip(("current", "best so far"), fields, strict=False)
                for point in self.trajectory
            ]
            if title == "Value" or any(row["number"] is not None for row in rows):
                y = style.number_axis(
                    alt.Y, "number", title, style.is_wide(row["number"] for row in rows)
                )
                line = alt.Chart(
                    {"values": rows}, width=style.WIDTH, height=style.HEIGHT
                ).mark_line(strokeWidth=2)
                charts.append(
                    line.encode(style.number_axis(alt.X, "step", "Step", False), y, legend.colour)
                )
        return alt.concat(*charts, columns=columns, title=style.heading(self.title, self.notes, 40))
