"""What a sweep would take, given the runs that are stored."""

from collections import Counter

from optsweep.client.schemas import Estimate
from optsweep.spec.plan import Plan
from optsweep.spec.searches import THRESHOLD_SPEND
from optsweep_db.store import Store

#: About how many times a cell's runs a threshold takes, of the many more that it may.
_USUAL_THRESHOLD = 2


def estimate(plan: Plan, store: Store, cpus: int) -> Estimate:
    cells, most = {entry.cell.id: entry for entry in plan.entries}, plan.spec.most_runs
    known = {id: entry for id, entry in cells.items() if not entry.ahead}
    stored, costs = store.stored(known), {e.cell.shape: e.cost for e in cells.values()}
    missing: Counter[str] = Counter()
    for id, entry in known.items():
        missing[entry.cell.shape] += max(most - stored.get(id, 0), 0)
    reused, notes = len(known) * most - missing.total(), plan.notes
    for entry, runs in plan.foreseen():
        missing[entry.cell.shape] += runs
    size = sum(runs * costs[shape].run_bytes for shape, runs in missing.items())
    total = missing.total() + reused
    if rule := plan.spec.threshold:
        missing = Counter({s: n * _USUAL_THRESHOLD // THRESHOLD_SPEND for s, n in missing.items()})
        notes += [
            f"The time is for runs at {rule.axis} = {rule.to:g}; most will be near the threshold"
        ]
    cpu_seconds = sum(costs[shape].seconds(runs) for shape, runs in missing.items())
    longest = max(costs[shape].seconds(min(runs, 1)) for shape, runs in missing.items())
    return Estimate(
        cells=len(cells),
        runs=total,
        runs_reused=reused,
        cpu_seconds=cpu_seconds,
        seconds=max(cpu_seconds / cpus, longest) if cpus else None,
        bytes=size,
        notes=notes,
    )
