"""Cut a sweep into shards of equal cost. Every machine makes the same cuts."""

import heapq
import itertools

from optsweep.core.provenance import digest
from optsweep.spec.model import AdaptiveRuns
from optsweep.spec.plan import Plan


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


def _dealt(costs: dict[str, float], count: int) -> list[list[str]]:
    """Deal out what cannot be split: the most expensive first, each to the shard with the least."""
    hands: list[list[str]] = [[] for _ in range(count)]
    loads = [(0.0, shard) for shard in range(count)]
    for key in sorted(costs, key=lambda key: -costs[key]):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + costs[key], shard))
        hands[shard].append(key)
    return hands
