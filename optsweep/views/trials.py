"""Every setting that was tried, with the best first."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import Field

from optsweep.analysis import captions, labels
from optsweep.analysis.queries import Query, one_of
from optsweep.analysis.scope import Scope
from optsweep.analysis.selection import Selection
from optsweep.analysis.table import Table
from optsweep.core.errors import SpecError
from optsweep.planning.questions import question_of
from optsweep.views.cells import CellRow, Cells, CellsQuery, cell_rows

AimName: Any = one_of({"success_rate": "Success rate", "ert": "Runtime", "final_gap": "Final gap"})


class TriedQuery(Query):
    """Selects the trials of a tuned sweep, and the cells of any other."""

    metric: AimName | None = None
    """The outcome. By default, that which was tuned for, or else the success rate."""

    def select(self, sweep: Scope) -> Selection:
        if self.best_over:
            raise SpecError.at(("best_over",), "this view is of all the settings")
        trials = sweep.trials()
        if trials:
            sweep = replace(trials, positions=np.flatnonzero(trials.table.rounds))
        return super(Query, self).select(sweep.where(self.where))

    def aim(self, selection: Selection) -> str:
        defaults = question_of(json.loads(selection.spec)).view_defaults
        return self.metric or defaults.get("metric", "success_rate")


class TrialsQuery(TriedQuery, CellsQuery):
    idle = TriedQuery.idle

    limit: int = Field(1000, ge=1, le=1000)
    """The most settings to list."""


class Trials(Cells):
    """List the settings that were tried, by tuning, sampling or a grid, with the best first."""

    command = route = kind = "trials"
    tab = "Trials"
    position = 80
    Query = TrialsQuery
    controls = {"metric": "Best by"}

    @classmethod
    def suits(cls, spec: Mapping[str, Any]) -> bool:
        return cls.command in question_of(spec).views

    @classmethod
    def of(cls, sweep: Scope, query: TrialsQuery) -> Self:  # type: ignore[override]
        selection = query.select(sweep)
        aim = query.aim(selection)

        def rank(row: CellRow) -> tuple[float, ...]:
            end = math.inf if row.final_value is None else row.final_value
            gap = end if row.final_gap is None else row.final_gap
            first = {"success_rate": -(row.ci_low or 0), "ert": row.ert or math.inf}.get(aim, 0)
            return -(row.round or 0), row.error is not None, first, gap

        rows = sorted(cell_rows(selection), key=rank)
        page = cls.page(selection.only([]), len(rows), [])
        page.title = "Trials"
        page.items = rows[query.offset :][: query.limit]
        page.axes = list(dict.fromkeys([*page.axes, *(sweep.trials() or sweep).table.varying]))
        order = (
            "The last rounds come first, and in each the best"
            if rows[0].round
            else "The best come first"
        )
        flattery = f"{order}. Their figures flatter them, as they were picked from many"
        page.notes = [
            *captions.criteria(selection),
            captions.cost(selection),
            *selection.remarks,
            flattery,
        ]
        return page

    def tables(self, digits: int | None = None) -> list[Table]:
        (table,) = super().tables(digits)
        if not any(row.round for row in self.items):
            return [table]
        rows = [
            [labels.shown(item.round), *row[1:]]
            for item, row in zip(self.items, table.rows, strict=True)
        ]
        return [table._replace(heads=["round", *table.heads[1:]], rows=rows)]
