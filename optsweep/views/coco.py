"""COCO's standard figure: runtimes with simulated restarts, for each group of functions and m."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.layout import labels_of
from optsweep.analysis.queries import SeriesQuery
from optsweep.analysis.selection import IndexedRuns, Selection
from optsweep.functions.bbob import GROUPS, SUITE
from optsweep.runs import TARGETS
from optsweep.statistics.restarts import SAMPLES, Restarts
from optsweep.statistics.runtime import Runtimes
from optsweep.views.ecdf import Ecdf, Measured

_GROUP_OF = {function.name: function.group for function in SUITE}


class Coco(Ecdf):
    """Runtime distributions as COCO draws them: with simulated restarts, for its five groups."""

    command = route = kind = "coco"
    tab, position = "COCO", 6
    cost_title = "Cost / m"

    simulated_restarts: bool = True

    @classmethod
    def compute(cls, selection: Selection, query: SeriesQuery) -> Self:
        """Functions are pooled unless the query sets them side by side."""
        return super().compute(selection, query.model_copy(update={"by": query.by or "method"}))

    @staticmethod
    def measure(
        member: CellResult, batches: Iterator[IndexedRuns], targets: slice, weight: float
    ) -> Measured:
        """Every function and target counts alike, however many runs it has."""
        restarts, count, longest = [Restarts() for _ in TARGETS[targets]], 0, 0.0
        price = np.array([1, weight]) / member.cell.landscape.m
        for _, runs in batches:
            totals = price[0] * runs.metrics["evaluations"] + price[1] * runs.metrics["gradients"]
            for each, runtimes in zip(
                restarts, (runs.hits[:, targets] * price).sum(axis=2).T, strict=True
            ):
                each.add(runtimes, totals)
            count, longest = count + len(runs), totals.max(initial=longest)
        runtimes = Runtimes()
        runtimes.count(np.hstack([each.sample() for each in restarts]), SAMPLES * len(restarts))
        return Measured(runtimes, count, longest)

    @staticmethod
    def pools(members: list[CellResult], by: str) -> list[tuple[str, list[CellResult]]]:
        """A title counts its functions, so that part of a group cannot pass for the whole."""
        groups: dict[str, list[CellResult]] = {name: [] for name in [*GROUPS.values(), "Not BBOB"]}
        for member in members:
            landscape = member.cell.landscape
            name = "" if landscape.from_plugin else landscape.name
            groups[_GROUP_OF.get(name, "Not BBOB")].append(member)
        found = [group for group in groups.items() if group[1]]
        found += [("All", members)] * (len(found) > 1 and by != "function")
        counts = (len({member.axes["function"] for member in pool}) for _, pool in found)
        return [
            (f"{name} ({count} function{'s' * (count > 1)})", pool)
            for (name, pool), count in zip(found, counts, strict=True)
        ]

    @staticmethod
    def remarks(selection: Selection, by: str) -> list[str]:
        functions = labels_of(selection, "function")
        on = "all of BBOB" if functions == list(_GROUP_OF) else ", ".join(functions)
        return [
            f"On {on}; costs are divided by m",
            "Restarts are simulated, so figures beyond the longest run (a cross) are extrapolated",
        ]
