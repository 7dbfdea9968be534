"""Which parameters matter, and where each may lie."""

import itertools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from optsweep.analysis import labels
from optsweep.analysis.metrics import METRICS
from optsweep.analysis.selection import Selection
from optsweep.analysis.study import OUTCOMES, Column, Study, halves, losses_of, outcome_of, studies
from optsweep.analysis.table import Frame, Table, beside, frame
from optsweep.core.arrays import Array
from optsweep.core.cell import Axes
from optsweep.core.errors import SpecError
from optsweep.core.schema import Figure, Schema
from optsweep.statistics.effects import effect_p_value
from optsweep.statistics.importance import Analysis, Effect, analyse
from optsweep.views.base import View
from optsweep.views.trials import Trials, TriedQuery

#: The chance that a problem on which no parameter matters shows an effect.
DOUBT = 0.005


class ParameterRow(Schema):
    method: str
    function: str | None
    m: int | None
    """This and the function are null if one setting was tuned across several."""
    axes: Axes
    parameter: str
    importance: float
    """The share of the explained variation that it has a part in, alone or with others."""
    near_low: Figure
    near_high: Figure
    near_options: list[str] | None
    """With `near_low` and `near_high`: where the outcome stays near its best, if known."""
    metric: str
    explained: float
    """The share of the variation between settings that the model predicts on other runs."""
    levels: list[float | str]
    profile: list[float]
    """The modelled outcome at each of the `levels`, with the other parameters near their best."""

    def is_near(self, value: Any) -> bool:
        if self.near_low is None:
            return value in (self.near_options or ())
        return self.near_low <= value <= self.near_high

    @property
    def near(self) -> str:
        if self.near_low is None or self.near_high is None:
            return ", ".join(self.near_options or ())
        ends = dict.fromkeys(map(labels.figure, (self.near_low, self.near_high)))
        return " to ".join(ends)


class Tried(Schema):
    """The settings on one problem, by column."""

    title: str
    metric: str
    values: dict[str, list[float | str]]
    outcomes: list[float]
    fitted: list[float]


class Importance(View):
    """How much each parameter matters, and the range over which the result stays near the best."""

    command = route = kind = "importance"
    tab, position, listed = "Importance", 81, True
    Query = TriedQuery
    controls = {"metric": "Outcome"}

    title: str = "What matters"
    items: list[ParameterRow]
    total: int
    tried: list[Tried]

    @classmethod
    def suits(cls, spec: Mapping[str, Any]) -> bool:
        parts = [spec, *spec["method"]]
        axes = [axis for part in parts for axis in part["grid"].values() if len(axis) > 1]
        return bool(axes) or Trials.suits(spec)

    @classmethod
    def compute(cls, selection: Selection, query: TriedQuery) -> Self:
        aim, items, tried, notes = query.aim(selection), [], [], []
        metrics = [aim] if query.metric or aim == "final_gap" else [aim, "final_gap"]
        for study in studies(selection):
            settings = np.column_stack([column.values for column in study.columns])
            ordered = [not column.options for column in study.columns]
            for metric in metrics:
                runs = losses_of(selection, study, metric)
                # Each outcome that may be tried takes its share of the chance of a false finding.
                stands_out = effect_p_value(settings, ordered, runs) <= DOUBT / len(metrics)
                losses = halves(runs, len(settings))
                found = analyse(settings, ordered, losses, stands_out)
                if found.explained:
                    break
            rows = (
                _row(study, metric, found, *pair)
                for pair in zip(study.columns, found.effects, strict=True)
            )
            items += sorted(rows, key=lambda row: -row.importance)
            tried.append(_tried(study, metric, losses, found))
            if metric != aim:
                notes.append(f"{study.title}: by the final gap, as the aim showed no effect")
            if metric == "final_gap" and study.cells[0][0].minimum is None:
                notes.append(f"{study.title}: gaps are from the lowest value that any run met")
            if not found.explained:
                notes.append(
                    f"{study.title}: no parameter has an effect that stands out of the noise"
                )
        if not items and any(member.tally.runs for member in selection.members):
            raise SpecError.at(("where",), "no parameter varies; tune, sample or list some values")
        notes = [*METRICS[aim].notes(selection), *selection.remarks, *notes, *_METHOD]
        return cls(notes=notes, items=items, total=len(items), tried=tried)

    def tables(self, digits: int | None = None) -> list[Table]:
        rows = [
            [labels.describe(row.axes), row.parameter, row.near]
            + [f"{share:.0%}" for share in (row.importance, row.explained)]
            for row in self.items
        ]
        return [
            Table(["problem", "parameter", "near the best", "importance", "explained"], rows, 3)
        ]

    def to_pandas(self) -> Frame:
        own = (row.model_dump(exclude={"axes", "levels", "profile"}) for row in self.items)
        others = (
            {k: v for k, v in r.axes.items() if k not in type(r).model_fields} for r in self.items
        )
        return frame(
            itertools.starmap(beside, zip(own, others, strict=True)), ["near_low", "near_high"]
        )

    def chart(self, columns: int) -> Any:
        import altair as alt

        from optsweep.charts import style
        from optsweep.charts.colours import CATEGORIES

        panels, tried = [], {each.title: each for each in self.tried}
        for row in self.items:
            own = tried[title := labels.describe(row.axes)]
            values, places = own.values[row.parameter], {v: k for k, v in enumerate(row.levels)}
            dots = zip(values, own.outcomes, strict=True)
            marks = [
                {**style.at(x=x), "y": y, "column": places.get(x, 0), "dot": True} for x, y in dots
            ]
            marks += [
                {**style.at(x=x), "y": y, "column": k, "dot": False, "near": row.is_near(x)}
                for k, (x, y) in enumerate(zip(row.levels, row.profile, strict=True))
            ]
            name = OUTCOMES[row.metric].partition(",")[0]
            y = (
                style.rate_axis("y", name)
                if row.metric == "success_rate"
                else style.number_axis(alt.Y, "y", name, True)
            )
            base = alt.Chart().encode(x=style.setting_axis(alt.X, "x", row.parameter, values), y=y)
            layers = [
                base.transform_filter("datum.dot").mark_circle(
                    size=16, opacity=0.3, color="#777777"
                ),
                base.transform_filter("datum.dot === false").mark_line(color=CATEGORIES[0]),
                base.transform_filter("datum.near").mark_circle(
                    size=45, opacity=1, color=CATEGORIES[1]
                ),
            ]
            panels.append(
                (f"{title}\n{row.parameter}: importance {row.importance:.0%}", layers, marks)
            )
        key = (
            "Grey: settings. Line: the model, with the rest near their best. Orange: near the best"
        )
        return style.unlike(panels, self.title, [*self.notes, key], columns)


_METHOD = [
    "Importance: its part in the variation that is explained, over the values tried",
    "Near the best: within a tenth of the way from the best setting to the worst",
]


def _shown(column: Column, values: Any) -> list[float | str]:
    return [column.options[int(k)] for k in values] if column.options else values.tolist()


def _row(
    study: Study, metric: str, found: Analysis, column: Column, effect: Effect
) -> ParameterRow:
    near: Any = _shown(column, effect.levels[effect.near])
    return ParameterRow(
        **{name: study.axes.get(name) for name in ("method", "function", "m")},
        axes=study.axes,
        parameter=column.name,
        importance=effect.importance,
        near_low=near[0] if near and not column.options else None,
        near_high=near[-1] if near and not column.options else None,
        near_options=near if near and column.options else None,
        metric=metric,
        explained=found.explained,
        levels=_shown(column, effect.levels),
        profile=outcome_of(metric, effect.profile).tolist(),
    )


def _tried(study: Study, metric: str, losses: Array, found: Analysis) -> Tried:
    return Tried(
        title=study.title,
        metric=metric,
        values={column.name: _shown(column, column.values) for column in study.columns},
        outcomes=outcome_of(metric, np.nanmean(losses, axis=1)).tolist(),
        fitted=outcome_of(metric, found.fitted).tolist(),
    )
