"""Runtime distributions: the share of (run, target) pairs reached within a cost."""

from collections import defaultdict

from optsweep.analysis.labels import describe
from optsweep.analysis.layout import arrange, axis_values, default_series, hashable, labels_of
from optsweep.analysis.models import Ecdf, EcdfSeries
from optsweep.analysis.queries import SeriesQuery
from optsweep.analysis.selection import Member, Selection
from optsweep.analysis.tuning import select
from optsweep.errors import SpecError
from optsweep.runs import TARGETS
from optsweep.statistics.runtime import Runtimes
from optsweep.statistics.tally import target_index


def ecdf(sweep: Selection, query: SeriesQuery) -> Ecdf:
    """Pool over runs, targets and functions, and never over m or a method's parameters.

    All 51 targets count, or just that of the query's `gap` if it gives one.
    """
    selection = select(sweep, query)
    by = default_series(selection, query.by)
    known = [member for member in selection.members if member.cell.landscape.minimum is not None]
    if not known:
        raise SpecError.at((), "runtimes need a function whose minimum is known")
    left_out = len(known) < len(selection.members)
    selection = selection.only(known)
    first = target_index(selection.success)
    targets = slice(None) if query.gap is None else slice(first, first + 1)

    runtimes: dict[str, Runtimes] = {}
    for member, batches in selection.sound().batches("hits"):
        runtimes[member.id] = Runtimes()
        for _, runs in batches:
            runtimes[member.id].add(runs.hits[:, targets], selection.weight(member.cell))

    series, labels, gaps = [], labels_of(selection, by), TARGETS[targets].tolist()
    for group in arrange(selection, (by, "function")):
        pools: dict[tuple, list[Member]] = defaultdict(list)
        for member in group.members:
            pools[hashable(member.at(by)), member.axes["m"]].append(member)
        order = {
            hashable(value): place
            for place, value in enumerate(axis_values(group.members, by, labels))
        }
        for (_, m), members in sorted(pools.items(), key=lambda pool: order[pool[0][0]]):
            pooled = Runtimes.pool(runtimes[one.id] for one in members if one.id in runtimes)
            costs, shares = pooled.ecdf()
            own = {} if by == "m" or "m" in group.fixed else {"m": m}
            series.append(
                EcdfSeries(
                    panel=", ".join(filter(None, [group.title, describe(own)])),
                    label=members[0].at(by),
                    axes=group.fixed | own | {by: members[0].at(by)},
                    cells=[member.id for member in members],
                    runs=pooled.pairs // len(gaps),
                    cost=costs.tolist(),
                    share=shares.tolist(),
                )
            )

    functions = labels_of(selection, "function")
    span = f"51 targets from {gaps[0]:g} to {gaps[-1]:g}" if gaps[1:] else f"Target {gaps[0]:.3g}"
    over = "" if by == "function" else f", on {', '.join(functions)}"
    notes = [f"{span}{over}; no simulated restarts", selection.cost_note]
    notes += ["Functions with no known minimum are left out"] * left_out
    return Ecdf(
        title="Runtime distribution",
        by=by,
        targets=gaps,
        series=series,
        **selection.caption(*notes),
    )
