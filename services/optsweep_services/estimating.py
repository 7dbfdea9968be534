"""What a sweep would take, given the runs that are stored."""

from collections import Counter

from optsweep.client.schemas import Estimate
from optsweep.planning.plan import Plan
from optsweep_db.store import Store


def estimate(plan: Plan, store: Store, cpus: int, plugin_changes: list[str]) -> Estimate:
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
    share = plan.question.usual_share
    missing = Counter({shape: round(runs * share) for shape, runs in missing.items()})
    notes += plan.question.caveats()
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
        plugin_changes=plugin_changes,
    )
