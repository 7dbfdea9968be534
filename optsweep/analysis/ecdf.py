"""Runtime distributions: the share of (run, target) pairs reached within a cost."""

from collections import defaultdict

from optsweep.analysis.labels import describe
from optsweep.analysis.layout import arrange, axis_values, default_series, hashable, labels_of
from optsweep.analysis.models import Ecdf, EcdfSeries
from optsweep.analysis.queries import SeriesQuery
from optsweep.analysis.selection import CellResult, Selection
from optsweep.analysis.tuning import select
from optsweep.core.criterion import in_words
from optsweep.core.errors import SpecError
from optsweep.runs import targets_of
from optsweep.statistics.runtime import Runtimes


def ecdf(sweep: Selection, query: SeriesQuery) -> Ecdf:
    """Pool over runs, targets and functions, and never over m or a method's parameters.

    All 51 targets count, or just that of the query's `gap` if it gives one. A function with no
    known minimum has the one target of its `value`.
    """
    selection = select(sweep, query)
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
            runtimes[member.id].add(runs.hits[:, targets(member)], selection.weight(member.cell))

    first = selection.members[0]
    gaps = targets_of(first.cell)[1][targets(first)].tolist()
    series, labels = [], labels_of(selection, by)
    for group in arrange(selection, (by, "function")):
        pools: dict[tuple, list[CellResult]] = defaultdict(list)
        for member in group.members:
            pools[hashable(member.at(by)), member.axes["m"]].append(member)
        order = {
            hashable(value): place
            for place, value in enumerate(axis_values(group.members, by, labels))
        }
        for (_, m), members in sorted(pools.items(), key=lambda pool: order[pool[0][0]]):
            pooled = Runtimes.pool(runtimes[m.id] for m in members if m.id in runtimes)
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
    return Ecdf(
        title="Runtime distribution",
        by=by,
        targets=[first.cell.goal] if first.cell.goal is not None else gaps,
        series=series,
        **selection.caption(*notes),
    )
