"""Paired comparisons. Runs of the same index meet the same instance from the same start."""

import itertools
import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from optsweep.analysis import labels
from optsweep.analysis.layout import arrange, default_series
from optsweep.analysis.queries import SeriesQuery
from optsweep.analysis.selection import Selection
from optsweep.analysis.table import Frame, Table, beside, frame
from optsweep.charts.colours import CATEGORIES
from optsweep.core.cell import Axes, Value
from optsweep.core.errors import SpecError
from optsweep.core.schema import Schema
from optsweep.statistics.binomial import holm, mcnemar, paired_difference
from optsweep.statistics.tally import succeeded
from optsweep.views.base import SweepView

LEVEL = 0.05
MOST_PAIRS = 20_000


class Pair(Schema):
    """Two cells on the runs that both have, which met the same instances and starts."""

    panel: str
    axes: Axes
    first: Value | None
    second: Value | None
    first_cell: str
    second_cell: str
    runs: int
    first_rate: float
    second_rate: float
    only_first: int
    only_second: int
    difference: float
    ci_low: float
    ci_high: float
    p_value: float
    """McNemar's exact test."""
    p_holm: float
    """Adjusted for all the pairs of this comparison."""
    significant: bool


class Comparison(SweepView):
    """Test which differences in success between methods are real, on paired runs."""

    command = "compare"
    route = kind = "comparison"
    tab, position = "Comparison", 6
    Query = SeriesQuery
    controls = {"by": "Compare"}

    by: str
    pairs: list[Pair]

    @classmethod
    def compute(cls, selection: Selection, query: SeriesQuery) -> Self:
        """Test every two cells that differ along `by` alone."""
        by = default_series(selection, query.by)
        groups = arrange(selection, (by,))
        if (count := sum(math.comb(len(group.members), 2) for group in groups)) > MOST_PAIRS:
            cause = f"{count:,} pairs are over the limit of {MOST_PAIRS:,}; filter the cells"
            raise SpecError.at(("where",), cause)
        outcomes = _outcomes(selection)

        found: dict[tuple[int, int], dict[str, Any]] = {}
        for group in groups:
            ready = [member for member in group.members if member.id in outcomes]
            for first, second in itertools.combinations(ready, 2):
                # Two methods that both ignore an axis meet in each of its panels, for one test.
                found.setdefault(
                    (id(first), id(second)),
                    {"panel": group.title, "axes": group.fixed}
                    | {"first": first.at(by), "second": second.at(by)}
                    | {"first_cell": first.id, "second_cell": second.id}
                    | _figures(outcomes[first.id], outcomes[second.id]),
                )

        adjusted = holm([pair["p_value"] for pair in found.values()])
        pairs = [
            Pair(**pair, p_holm=p, significant=p <= LEVEL)
            for pair, p in zip(found.values(), adjusted, strict=True)
        ]
        method = f"McNemar's exact test at {LEVEL:.0%}, with Holm's correction for {len(pairs):,}"
        notes = *selection.criterion_notes, method + (" pair" if len(pairs) == 1 else " pairs")
        return cls(
            title="Difference in success rate", by=by, pairs=pairs, **selection.caption(*notes)
        )

    def tables(self, digits: int | None = None) -> list[Table]:
        figures = ["runs", "rates", "difference", "95% interval", "Holm's p"]
        heads = ["", "first", "second", *figures, ""]
        return [Table(heads, [_row(pair, digits) for pair in self.pairs], names=3)]

    def to_pandas(self) -> Frame:
        return frame(beside(pair.model_dump(exclude={"axes"}), pair.axes) for pair in self.pairs)

    def chart(self, columns: int) -> Any:
        """Draw each pair's difference with its interval, filled if it is significant."""
        import altair as alt

        from optsweep.charts import style

        named = "" if self.by in ("method", "function") else f"{self.by} = "
        texts = {"Rates": 4, "Difference": 5, "95% interval": 6, "Adjusted p": 7}
        rows = [
            pair.model_dump(include={"panel", "difference", "ci_low", "ci_high"})
            | {"pair": f"{named}{row[1]} against {row[2]}", "order": order}
            | {"finding": row[-1] or "not significant"}
            | {title: row[column] for title, column in texts.items()}
            for order, (pair, row) in enumerate((pair, _row(pair)) for pair in self.pairs)
        ]

        def x(field: str) -> alt.X:
            signed = "datum.value ? format(datum.value, '+.1~%') : 'equal'"
            axis = alt.Axis(labelExpr=signed, tickCount=4, labelOverlap=True, labelSeparation=6)
            return alt.X(f"{field}:Q", title="First less second, with 95% interval", axis=axis)

        base = alt.Chart().encode(y=alt.Y("pair:N", title=None, sort=style.in_order("order")))
        findings = {"domain": ["significant", "not significant"], "range": [CATEGORIES[0], "white"]}
        layers = [
            alt.Chart().mark_rule(color="#888888").encode(x=alt.XDatum(0)),
            base.mark_rule(color=CATEGORIES[0], strokeWidth=2).encode(
                x=x("ci_low"), x2="ci_high:Q"
            ),
            base.mark_point(stroke=CATEGORIES[0], size=70, opacity=1).encode(
                x=x("difference"),
                fill=alt.Fill("finding:N", title=None, scale=findings),
                tooltip=[f"{title}:N" for title in texts],
            ),
        ]
        return style.panelled(layers, rows, self.title, self.notes, columns, height=alt.Step(24))


def _row(pair: Pair, digits: int | None = None) -> list[str]:
    def signed(share: float) -> str:
        return f"{share:+.{max((digits or 3) - 2, 0)}%}".replace("-", "−")

    return [
        pair.panel,
        labels.shown(pair.first),
        labels.shown(pair.second),
        f"{pair.runs:,}",
        f"{labels.percent(pair.first_rate, digits)} : {labels.percent(pair.second_rate, digits)}",
        signed(pair.difference),
        f"{signed(pair.ci_low)} to {signed(pair.ci_high)}",
        labels.figure(pair.p_holm, 2),
        "significant" if pair.significant else "",
    ]


def _outcomes(selection: Selection) -> dict[str, NDArray[np.bool_]]:
    return {
        member.id: np.concatenate(
            [
                succeeded(runs.metrics, member.criterion, member.cell.landscape)
                for _, runs in batches
            ]
        )
        for member, batches in selection.sound().batches()
        if member.judgeable
    }


def _figures(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> dict[str, Any]:
    runs = min(len(first), len(second))
    _, only_second, only_first, both = np.bincount(
        2 * first[:runs] + second[:runs], minlength=4
    ).tolist()
    low, high = paired_difference(only_first, only_second, runs)
    return {
        "runs": runs,
        "first_rate": (both + only_first) / runs,
        "second_rate": (both + only_second) / runs,
        "only_first": only_first,
        "only_second": only_second,
        "difference": (only_first - only_second) / runs,
        "ci_low": low,
        "ci_high": high,
        "p_value": mcnemar(only_first, only_second),
    }
