"""Runtime distributions: the share of (run, target) pairs reached within a cost."""

import math
from bisect import bisect_left
from collections import defaultdict
from typing import Any, Self

from optsweep.analysis import labels
from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.layout import arrange, axis_values, default_series, hashable, labels_of
from optsweep.analysis.queries import SeriesQuery
from optsweep.analysis.selection import Selection
from optsweep.analysis.table import Frame, Table, frame
from optsweep.core.criterion import in_words
from optsweep.core.errors import SpecError
from optsweep.runs import targets_of
from optsweep.statistics.runtime import Runtimes
from optsweep.views.base import Series, SweepView

_SHARES = (0.1, 0.25, 0.5, 0.9)


class EcdfSeries(Series):
    share: list[float]
    """Of the (run, target) pairs, those reached within each `cost`."""


class Ecdf(SweepView):
    """The cost of reaching a share of the targets: the runtime distribution."""

    command = route = kind = "ecdf"
    tab, position = "Runtime ECDF", 4
    Query = SeriesQuery
    controls = {"by": "A line for each"}

    by: str
    targets: list[float]
    simulated_restarts: bool = False
    series: list[EcdfSeries]

    @classmethod
    def compute(cls, selection: Selection, query: SeriesQuery) -> Self:
        """Pool over runs, targets and functions, and never over m or a method's parameters.

        All 51 targets count, or just that of the query's `gap` if it gives one. A function with no
        known minimum has the one target of its `value`.
        """
        by = default_series(selection, query.by)
        left_out = selection.only([member for member in selection.members if not member.target])
        selection = selection.only([member for member in selection.members if member.target])
        if not selection.members:
            raise SpecError.at((), ". ".join(["there are no runtimes", *left_out.target_notes]))
        one = query.gap is not None

        def targets(member: CellResult) -> slice:
            assert member.target
            place = member.target.place
            return slice(place, place + 1) if one else slice(None)

        def span(member: CellResult) -> str:
            gaps = targets_of(member.cell)[1]
            if one or member.cell.landscape.minimum is None:
                return str(member.target)
            return f"51 gaps from {gaps[0]:g} to {gaps[-1]:g}"

        runtimes: dict[str, Runtimes] = {}
        for member, batches in selection.sound().batches("hits"):
            runtimes[member.id] = Runtimes()
            for _, runs in batches:
                runtimes[member.id].add(
                    runs.hits[:, targets(member)], selection.weight(member.cell)
                )

        first = selection.members[0]
        gaps = targets_of(first.cell)[1][targets(first)].tolist()
        series, names = [], labels_of(selection, by)
        for group in arrange(selection, (by, "function")):
            pools: dict[tuple, list[CellResult]] = defaultdict(list)
            for member in group.members:
                pools[hashable(member.at(by)), member.axes["m"]].append(member)
            order = {
                hashable(value): place
                for place, value in enumerate(axis_values(group.members, by, names))
            }
            for (_, m), members in sorted(pools.items(), key=lambda pool: order[pool[0][0]]):
                pooled = Runtimes.pool(runtimes[m.id] for m in members if m.id in runtimes)
                costs, shares = pooled.ecdf()
                own = {} if by == "m" or "m" in group.fixed else {"m": m}
                series.append(
                    EcdfSeries(
                        panel=", ".join(filter(None, [group.title, labels.describe(own)])),
                        label=members[0].at(by),
                        axes=group.fixed | own | {by: members[0].at(by)},
                        cells=[member.id for member in members],
                        runs=pooled.pairs // len(gaps),
                        cost=costs.tolist(),
                        share=shares.tolist(),
                    )
                )

        functions = labels_of(selection, "function")
        notes = in_words("Targets", ((member.axes, span(member)) for member in selection.members))
        over = "" if by == "function" else f"On {', '.join(functions)}; "
        notes += [
            f"{over}no simulated restarts" if over else "No simulated restarts",
            selection.cost_note,
        ]
        if left_out.members:
            notes += [
                f"Left out: {', '.join(labels_of(left_out, 'function'))}",
                *left_out.withheld_notes,
            ]
        return cls(
            title="Runtime distribution",
            by=by,
            targets=[first.cell.goal] if first.cell.goal is not None else gaps,
            series=series,
            **selection.caption(*notes),
        )

    def tables(self, digits: int | None = None) -> list[Table]:
        def figures(one: EcdfSeries) -> list[str]:
            if not one.runs:
                return [labels.BLANKS["missing"]] * (len(_SHARES) + 1)
            needed = ([*one.cost, math.inf][bisect_left(one.share, share)] for share in _SHARES)
            reached = labels.percent(max(one.share, default=0.0), digits)
            return [*(labels.figure(cost, digits) for cost in needed), reached]

        heads = ["", self.by, "runs", *(f"cost of {share:.0%}" for share in _SHARES), "reached"]
        rows = [[s.panel, labels.shown(s.label), f"{s.runs:,}", *figures(s)] for s in self.series]
        return [Table(heads, rows, names=2)]

    def to_pandas(self) -> Frame:
        return frame((row for one in self.series for row in one.rows()), ())

    def chart(self, columns: int) -> Any:
        import altair as alt

        from optsweep.charts import style

        legend = style.Legend(self.by, (series.label for series in self.series))
        costs = [cost for series in self.series for cost in series.cost] or [1.0]
        first, last = min(costs) / 1.5, max(costs) * 1.5
        rows = [
            {
                "panel": series.panel,
                "series": legend.name(series.label),
                "cost": cost,
                "share": share,
            }
            for series in self.series
            for cost, share in zip(
                [first, *series.cost, last],
                [0.0, *series.share, max(series.share, default=0.0)]
                if series.runs
                else [None, None],
                strict=True,
            )
        ]
        line = alt.Chart().mark_line(interpolate="step-after", strokeWidth=2)
        x = style.number_axis(alt.X, "cost", "Cost", log=True, nice=False)
        layer = line.encode(x=x, y=style.rate_axis("share", "Targets reached"), color=legend.colour)
        return style.panelled([layer], rows, self.title, self.notes, columns)
