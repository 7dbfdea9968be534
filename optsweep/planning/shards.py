"""Cut a sweep into shards of equal cost. Every machine makes the same cuts."""

import heapq
import itertools
from typing import TypeVar

from optsweep.core.provenance import digest
from optsweep.planning.plan import Plan, Search
from optsweep.spec.model import AdaptiveRuns

Key = TypeVar("Key")


def shared_id(plan: Plan) -> str:
    """The id of the sweep, which its shards agree on without meeting."""
    return digest(" ".join([plan.spec.model_dump_json(), *(e.cell.id for e in plan.entries)]))[:12]


def share(plan: Plan, number: int, count: int) -> dict[str, range]:
    """Return the runs of each cell that belong to shard `number`, from 1, of `count`."""
    runs = plan.spec.most_runs
    costs = {
        e.cell.id: e.cost.run_seconds + e.cost.batch_seconds / e.cost.block for e in plan.entries
    }
    if isinstance(plan.spec.runs, AdaptiveRuns):
        return dict.fromkeys(_dealt(costs, count)[number - 1], range(runs))
    *starts, total = itertools.accumulate(costs.values(), initial=0.0)

    def cut(cell: str, start: float, shards: int) -> int:
        return min(max(round((total * shards / count - start) / costs[cell] * runs), 0), runs)

    spans = {
        cell: range(cut(cell, start, number - 1), cut(cell, start, number))
        for cell, start in zip(costs, starts, strict=True)
    }
    return {cell: span for cell, span in spans.items() if span}


def searches_of(plan: Plan, number: int, count: int) -> list[int]:
    """A search hangs on its own results and on those linked to it, so all go to one shard."""
    seconds = {
        key: sum((e.ahead + plan.spec.most_runs) * e.cost.run_seconds for e in search.entries)
        for key, search in plan.searches().items()
    }
    costs = {tuple(keys): sum(seconds[key] for key in keys) for keys in plan.linked_searches()}
    return list(itertools.chain(*_dealt(costs, count)[number - 1]))


def combined(one: Plan, other: Plan) -> Plan | None:
    """Return the first with each search as far as either took it, if they are one sweep."""
    if one.spec != other.spec:
        return None
    if not one.spec.searches:
        first, second = (
            [(e.cell.id, e.axes, e.criterion) for e in p.entries] for p in (one, other)
        )
        return one if first == second else None
    ours, theirs, further = one.searches(), other.searches(), {}
    if ours.keys() != theirs.keys():
        return None
    for key in ours:
        behind, further[key] = sorted([ours[key], theirs[key]], key=_progress)
        if not _begun(behind) <= _begun(further[key]):
            return None
    return one.with_searches(further)


def _progress(search: Search) -> tuple[int, int]:
    return sum(e.runs or 0 for e in itertools.chain(*search)), not search.entries[0].ahead


def _begun(search: Search) -> set[str]:
    return {entry.cell.id for entry in itertools.chain(*search) if entry.runs != 0}


def _dealt(costs: dict[Key, float], count: int) -> list[list[Key]]:
    """Deal out what cannot be split: the most expensive first, each to the shard with the least."""
    hands: list[list[Key]] = [[] for _ in range(count)]
    loads = [(0.0, shard) for shard in range(count)]
    for key in sorted(costs, key=lambda key: -costs[key]):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + costs[key], shard))
        hands[shard].append(key)
    return hands
