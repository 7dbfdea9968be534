"""Cut a sweep into shards of equal cost. Every machine makes the same cuts."""

import heapq
import itertools
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from optsweep.archive.shard import Shard
from optsweep.core.provenance import digest
from optsweep.planning.plan import Plan
from optsweep.spec.model import AdaptiveRuns
from optsweep.spec.planned_cell import SearchCells

Key = TypeVar("Key")


class Share(NamedTuple):
    """What one shard computes.

    Attributes:
        spans: its runs of the cells that belong to no search.
        others: the searches that it leaves to other shards, as they begin.
    """

    shard: Shard | None
    spans: Mapping[str, range]
    others: Mapping[int, SearchCells]

    def first_run(self, cell: str) -> int:
        return self.spans[cell].start if cell in self.spans else 0

    def with_others_idle(self, plan: Plan) -> Plan:
        """Return the plan that the shard works on, where others' searches ask for nothing."""
        idle = {
            key: SearchCells([entry.stepped(runs=0, ahead=0) for entry in search.entries], [])
            for key, search in self.others.items()
        }
        return plan.with_searches(idle)

    def with_others_open(self, plan: Plan) -> Plan:
        """Return the plan for the shard's file, where others' searches are still to be done."""
        return plan.with_searches(self.others)


#: The share of a sweep that is not cut.
WHOLE = Share(None, {}, {})


def shared_id(plan: Plan) -> str:
    """The id of the sweep, which its shards agree on without meeting."""
    return digest(" ".join([plan.spec.model_dump_json(), *(e.cell.id for e in plan.entries)]))[:12]


def share_of(plan: Plan, shard: Shard) -> Share:
    return Share(shard, _spans(plan, shard), _searches_of_others(plan, shard))


def _spans(plan: Plan, shard: Shard) -> dict[str, range]:
    """Lay the cells end to end by cost, and cut that line evenly. Adaptive cells stay whole."""
    runs = plan.spec.most_runs
    costs = {
        entry.cell.id: entry.cost.run_seconds + entry.cost.batch_seconds / entry.cost.block
        for entry in plan.fixed
    }
    if isinstance(plan.spec.runs, AdaptiveRuns):
        return dict.fromkeys(_dealt(costs, shard), range(runs))
    *starts, total = itertools.accumulate(costs.values(), initial=0.0)
    low = total * (shard.number - 1) / shard.total
    high = total * shard.number / shard.total

    def run_at(fraction: float) -> int:
        return min(max(round(fraction * runs), 0), runs)

    spans = {
        cell: range(run_at((low - start) / cost), run_at((high - start) / cost))
        for (cell, cost), start in zip(costs.items(), starts, strict=True)
    }
    return {cell: span for cell, span in spans.items() if span}


def _searches_of_others(plan: Plan, shard: Shard) -> dict[int, SearchCells]:
    """A search hangs on its own results and on those linked to it, so all go to one shard."""
    searches = plan.searches()
    seconds = {
        key: sum((e.ahead + plan.spec.most_runs) * e.cost.run_seconds for e in search.entries)
        for key, search in searches.items()
    }
    costs = {tuple(group): sum(seconds[key] for key in group) for group in plan.linked_searches()}
    own = {key for group in _dealt(costs, shard) for key in group}
    return {key: search for key, search in searches.items() if key not in own}


def _dealt(costs: dict[Key, float], shard: Shard) -> list[Key]:
    """Deal out what cannot be split: the most expensive first, each to the shard with the least."""
    hand = []
    loads = [(0.0, number) for number in range(1, shard.total + 1)]
    for key in sorted(costs, key=lambda key: -costs[key]):
        load, number = loads[0]
        heapq.heapreplace(loads, (load + costs[key], number))
        if number == shard.number:
            hand.append(key)
    return hand
