"""Where the success rate crosses a level, and how that grows with m."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from optsweep.analysis import captions, labels, reading
from optsweep.analysis.arranging import hashable, varying
from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.queries import Paging, Query
from optsweep.analysis.selection import Selection
from optsweep.analysis.table import Frame, Table, beside, frame
from optsweep.charts.drawing import Bars, Line, Plot, Points, Repeated
from optsweep.charts.scales import Legend, Numbers, are_numbers, is_wide, setting_axis
from optsweep.core.cell import Axes
from optsweep.core.errors import SpecError
from optsweep.core.schema import Figure, Page, Schema, figures_of
from optsweep.planning.questions import question_of
from optsweep.statistics.crossing import Crossing, Rates, Status, power_law
from optsweep.views.base import View

_MEANINGS = {
    "wide": "the runs allowed gave no narrower interval",
    "not monotone": "the rate crosses more than once, and this is the first time",
    "never reached": "the rate is below the level at every value tried",
    "always reached": "the rate is above the level at every value tried",
    "unclear": "the rate comes too near the level to tell whether it crosses",
    "searching": "more runs are to come",
    "failed": "a cell's code raised",
    "withheld": "the stated optimum is wrong",
}


class ThresholdsQuery(Query, Paging):
    idle = ("metric",)

    limit: int = Field(1000, ge=1, le=1000)
    """The most thresholds to list."""
    axis: str | None = None
    """The axis that the rate crosses along. By default that of the spec's `threshold`, or N."""
    rate: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The level. By default the spec's, or 0.9."""


class ThresholdRow(Schema):
    method: str
    function: str
    m: int | None
    """Null if it is the axis."""
    axes: Axes
    value: Figure
    """On a whole-number axis, the nearest that reaches the level."""
    ci_low: Figure
    ci_high: Figure
    status: Status | Literal["searching", "failed", "withheld"]
    rising: bool | None
    cells: int
    runs: int
    cpu_seconds: float


class Law(Schema):
    """The threshold as `factor · m^exponent`, with a 95% interval of the exponent."""

    axes: Axes
    factor: float
    exponent: float
    ci_low: float
    ci_high: float
    m: list[int]
    """Those that it was fitted to."""
    missed: int
    """How many of their intervals it misses."""

    def __str__(self) -> str:
        exponent = f"{self.exponent:.2f} ({self.ci_low:.2f} to {self.ci_high:.2f})"
        law = f"{labels.figure(self.factor)} × m^{exponent.replace('-', '−')}"
        text = f"{law} for m = {min(self.m)} to {max(self.m)}"
        if self.missed:
            text += f", but it misses {self.missed} of {len(self.m)} intervals"
        return text


class Thresholds(View, Page[ThresholdRow]):
    """Where the success rate crosses a level, with a power law against m."""

    command = route = kind = "thresholds"
    tab = "Thresholds"
    position = 0
    listed = True
    Query = ThresholdsQuery

    axis: str
    rate: float
    laws: list[Law]

    @classmethod
    def suits(cls, spec: Mapping[str, Any]) -> bool:
        return cls.command in question_of(spec).views

    @classmethod
    def compute(cls, selection: Selection, query: ThresholdsQuery) -> Self:
        rule = question_of(json.loads(selection.spec)).view_defaults
        axis = query.axis or rule.get("axis", "N")
        rate = query.rate or rule.get("rate", 0.9)
        selection.check_axis("axis", axis)
        groups = defaultdict(list)
        totals = reading.tallies(selection.resting_on("outcomes"), runtimes=False)
        inside = {*selection.with_linked([axis]), *selection.tuned}
        for member in selection.members:
            if type(member.at(axis)) in (int, float):
                place = tuple((k, hashable(v)) for k, v in member.axes.items() if k not in inside)
                groups[place].append(member._replace(tally=totals[member.id]))
        if not groups:
            raise SpecError.at(("axis",), f"{axis} has no numbers")
        precision = rule.get("precision", 0.1)
        unfinished = "axis" not in rule and any(
            m.tally.runs < m.runs_total for m in selection.sound().members
        )
        rows = [
            _row(dict(place), own, axis, rate, precision, unfinished)
            for place, own in groups.items()
        ]
        moving = varying(selection)
        for row in rows:
            kept = "method", "function", "m", *moving[row.method]
            row.axes = {name: value for name, value in row.axes.items() if name in kept}
        laws = _laws(rows)
        notes = [*captions.criteria(selection), *selection.remarks, "With 95% intervals"]
        notes += [f"{labels.describe(law.axes)}: {axis} ≈ {law}" for law in laws[:16]]
        notes += [
            f"{k.capitalize()}: {v}"
            for k, v in _MEANINGS.items()
            if any(r.status == k for r in rows)
        ]
        page = {"items": rows[query.offset :][: query.limit], "total": len(rows), "laws": laws}
        title = f"The {axis} at which the success rate crosses {100 * rate:g}%"
        return cls(title=title, notes=notes, axis=axis, rate=rate, **page)

    def tables(self, digits: int | None = None) -> list[Table]:
        def written(value: Figure) -> str:
            if value is None:
                return ""
            return labels.entry(int(value) if value % 1 == 0 else value, digits)

        def figures(row: ThresholdRow) -> list[str]:
            ends = [written(row.ci_low), written(row.ci_high)]
            interval = " to ".join(end or "?" for end in ends) if any(ends) else ""
            way = {True: "rises", False: "falls", None: ""}[row.rising]
            return [row.status, written(row.value), interval, way, f"{row.runs:,}"]

        names = list(dict.fromkeys(name for row in self.items for name in row.axes))
        rows = [[*(labels.shown(r.axes.get(n)) for n in names), *figures(r)] for r in self.items]
        heads = [*names, "status", self.axis, "95% interval", "rate", "runs"]
        return [Table(heads, rows, len(names) + 1)]

    def to_pandas(self) -> Frame:
        rows = (
            beside(
                row.model_dump(exclude={"axes"}),
                {k: v for k, v in row.axes.items() if k not in ThresholdRow.model_fields},
            )
            for row in self.items
        )
        return frame(rows, figures_of(ThresholdRow))

    def drawing(self) -> Repeated:
        """Draw the thresholds against m, or else against whatever varies."""
        across = self._across()
        legend = Legend("method", (row.method for row in self.items))

        def mark(axes: Axes, **figures: Any) -> dict[str, Any]:
            rest = {k: v for k, v in axes.items() if k not in ("method", across)}
            return {"panel": labels.describe(rest), "series": legend.name(axes["method"])} | figures

        found = [row for row in self.items if row.value is not None]
        xs = [row.axes.get(across) for row in found]
        if not are_numbers(xs):
            xs = list(map(labels.shown, xs))
        rows = [
            mark(row.axes, x=x, column=k, y=row.value, low=row.ci_low, high=row.ci_high)
            for k, (row, x) in enumerate(zip(found, xs, strict=True))
        ]
        for law in self.laws:
            rows += [mark(law.axes, x=m, law=law.factor * m**law.exponent) for m in law.m]
        wide = is_wide(row.get(end) for row in rows for end in ("low", "high"))
        positive = all(row.get("low", 1) > 0 for row in rows)
        plot = Plot(
            setting_axis(across, xs, log=bool(self.laws)),
            Numbers(self.axis, log=positive and (wide or bool(self.laws)), padding=12),
            [Line("law", width=1.5, only="law"), Bars(), Points(55, "by series")],
            legend,
        )
        return Repeated(self.title, [*self.notes, *self._not_found(across)], plot, rows)

    def _across(self) -> str:
        names = dict.fromkeys(["m", *(name for row in self.items for name in row.axes)])
        for name in names:
            if name != "method" and len({row.axes.get(name) for row in self.items}) > 1:
                return name
        return "method"

    def _not_found(self, across: str) -> list[str]:
        places = defaultdict(list)
        for row in self.items:
            if row.status not in ("found", "wide"):
                rest = {k: v for k, v in row.axes.items() if k != across}
                text = f"{labels.describe(rest)}: {row.status}"
                places[text].append(labels.shown(row.axes.get(across)))
        notes = [f"{text} at {across} = {', '.join(values)}" for text, values in places.items()]
        if len(notes) > 8:
            notes[8:] = [f"{len(notes) - 8:,} more in the list"]
        return notes


def _row(
    axes: Any, members: list[CellResult], axis: str, rate: float, precision: float, unfinished: bool
) -> ThresholdRow:
    counts: Any = {m.at(axis): m.tally[:2] for m in members if m.tally.runs and not m.error}
    rates = Rates([(value, *count) for value, count in counts.items()], rate)
    found = rates.crossing(precision, all(type(value) is int for value in counts))
    status: Any = found.status
    if unfinished or any(member.step.ahead for member in members):
        status = "searching"
    if any(member.error for member in members):
        status = "failed"
    if not all(member.judgeable for member in members):
        status = "withheld"
        found = Crossing("unclear")
    return ThresholdRow(
        **{name: axes.get(name) for name in ("method", "function", "m")},
        axes=axes,
        value=found.value,
        ci_low=found.low,
        ci_high=found.high,
        status=status,
        rising=found.rising,
        cells=len(counts),
        runs=sum(member.tally.runs for member in members),
        cpu_seconds=sum(member.tally.cpu_seconds for member in members),
    )


def _laws(rows: list[ThresholdRow]) -> list[Law]:
    series = defaultdict(list)
    for row in rows:
        if row.m and row.value and (row.ci_low or 0) > 0:
            place = tuple(pair for pair in row.axes.items() if pair[0] != "m")
            series[place].append((row.m, row.value, row.ci_low, row.ci_high))
    laws = []
    for place, points in series.items():
        if len(points) > 2:
            factor, exponent, low, high = power_law(*np.array(points).T)
            fit = {"factor": factor, "exponent": exponent, "ci_low": low, "ci_high": high}
            missed = sum(not a <= factor * m**exponent <= b for m, _, a, b in points)
            laws.append(Law(axes=dict(place), missed=missed, m=[m for m, *_ in points], **fit))
    return laws
