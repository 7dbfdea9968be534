"""Cut a sweep's next task.

A task is about half a second of work, and shorter towards a sweep's end so that the workers finish
together. Shapes take turns, and so do the cells of a shape, each in growing portions: the whole
grid has rough results early.
"""

from dataclasses import dataclass, field

from optsweep.catalogue import Source
from optsweep.core.cell import Job
from optsweep_services.scheduling.sweep import ActiveSweep, CellDemand, ShapeQueue

_SHORTEST_SECONDS = 0.03
#: For a shape that has not been timed, whose guessed cost may be far too low.
_TRIAL_SECONDS = 0.15
_TASK_BYTES = 16 * 2**20
_TASK_JOBS = 500
_FIRST_PORTION = 32


@dataclass(eq=False)
class Task:
    sweep: ActiveSweep
    jobs: list[Job] = field(default_factory=list)
    demands: list[CellDemand] = field(default_factory=list)
    sources: tuple[Source, ...] = ()
    seconds: float = 0.0
    #: As `seconds`, but allowing for batches that are far from full.
    length: float = 0.0
    bytes: int = 0
    closed: bool = False


def next_task(sweep: ActiveSweep, cpus: int, idle: int, brief: bool = False) -> Task:
    """Claim runs for one task. It has no jobs if the sweep has nothing to start.

    One that must be `brief` gives up some efficiency for that, and ends before a slow shape.
    """
    task = Task(sweep)
    # With many workers, longer tasks spare the server, and one of them is soon free anyway.
    longest = min(max(cpus / 20, 0.5), 1.0)
    # Idle workers split what is left. If all are busy, which will be free first is unknown.
    unstarted = (sweep.backlog - sweep.flying) / (idle or cpus)
    share = max(min(sweep.backlog / cpus, unstarted), _SHORTEST_SECONDS)
    used = 0.0
    while sweep.waiting and not task.closed:
        shape = sweep.waiting[0]
        room = min(longest if shape.timed else _TRIAL_SECONDS, share) - used
        fair = 0 if brief else share / shape.rate
        least = min(shape.efficient, max(fair, shape.efficient / 8))
        if brief and not shape.brief:
            break
        if task.jobs and room < min(least, shape.missing) * shape.rate + shape.overhead:
            break
        runs = min(max(room / shape.rate, least), (_TASK_BYTES - task.bytes) / shape.run_bytes)
        if not (shape.timed or shape.known):
            runs = 1
            used = longest
        before = task.seconds
        _fill(task, shape, max(1, round(runs / shape.granule)) * shape.granule)
        task.sources += tuple(source for source in shape.sources if source not in task.sources)
        used += task.seconds - before + shape.overhead
        task.length += max(task.seconds - before, shape.overhead)
        sweep.waiting.popleft()
        if shape.waiting:
            sweep.waiting.append(shape)
            break
    return task


def _fill(task: Task, shape: ShapeQueue, runs: int) -> None:
    """Add about this many runs of a shape, spread over its cells."""
    even = -(-runs // len(shape.waiting))
    for _ in range(len(shape.waiting)):
        demand = shape.waiting[0]
        queue = demand.queue
        if queue.suspect and task.jobs:
            task.closed = True
            return
        shape.waiting.popleft()
        demand.queued = False
        free = queue.available(demand.wanted)
        if not (demand.missing and free):
            continue
        count = min(max(even, _FIRST_PORTION, 3 * queue.started), max(runs, shape.granule))
        if len(free) <= count * 1.25 + shape.granule / 2:  # Leave no crumbs.
            count = len(free)
        task.jobs.append(queue.claim(free[:count]))
        task.demands.append(demand)
        task.seconds += count * shape.rate
        task.bytes += count * shape.run_bytes
        if queue.available(demand.wanted):
            shape.waiting.append(demand)
            demand.queued = True
        runs -= count
        task.closed = queue.suspect or len(task.jobs) == _TASK_JOBS or task.bytes >= _TASK_BYTES
        if runs <= 0 or task.closed:
            return
