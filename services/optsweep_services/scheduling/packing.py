"""Cut a sweep's next task.

A task is about half a second of work, and shorter towards a sweep's end so that the workers finish
together. Shapes take turns, and so do the cells of a shape, each in growing portions: the whole
grid has rough results early.
"""

from dataclasses import dataclass, field

from optsweep.cell import Job
from optsweep.plugins import Source
from optsweep_services.scheduling.group import Group
from optsweep_services.scheduling.sweep import ActiveSweep, Stake

_SHORTEST_SECONDS = 0.03
#: For a shape that has not been timed, whose guessed cost may be far too low.
_TRIAL_SECONDS = 0.15
_TASK_BYTES = 16 * 2**20
_TASK_JOBS = 500
_FIRST_PORTION = 32


@dataclass
class Task:
    sweep: ActiveSweep
    jobs: list[Job] = field(default_factory=list)
    stakes: list[Stake] = field(default_factory=list)
    sources: tuple[Source, ...] = ()
    seconds: float = 0.0
    bytes: int = 0
    closed: bool = False


def next_task(sweep: ActiveSweep, cpus: int, idle: int) -> Task:
    """Claim runs for one task. It has no jobs if the sweep has nothing to start."""
    task = Task(sweep)
    # With many workers, longer tasks spare the server, and one of them is soon free anyway.
    longest = min(max(cpus / 20, 0.5), 1.0)
    # Idle workers split what is left. If all are busy, which will be free first is unknown.
    unstarted = (sweep.backlog - sweep.flying) / (idle or cpus)
    share = max(min(sweep.backlog / cpus, unstarted), _SHORTEST_SECONDS)
    used = 0.0
    while sweep.waiting and not task.closed:
        group = sweep.waiting[0]
        room = min(longest if group.timed else _TRIAL_SECONDS, share) - used
        least = min(group.efficient, max(share / group.rate, group.efficient / 8))
        if task.jobs and room < min(least, group.missing) * group.rate + group.overhead:
            break
        runs = min(max(room / group.rate, least), (_TASK_BYTES - task.bytes) / group.run_bytes)
        if not (group.timed or group.known):
            runs, used = 1, longest
        before = task.seconds
        _fill(task, group, max(1, round(runs / group.granule)) * group.granule)
        task.sources += tuple(source for source in group.sources if source not in task.sources)
        used += task.seconds - before + group.overhead
        sweep.waiting.popleft()
        if group.waiting:
            sweep.waiting.append(group)
            break
    return task


def _fill(task: Task, group: Group, runs: int) -> None:
    """Add about this many runs of a group, spread over its cells."""
    even = -(-runs // len(group.waiting))
    for _ in range(len(group.waiting)):
        stake = group.waiting[0]
        work = stake.work
        if work.suspect and task.jobs:
            task.closed = True
            return
        group.waiting.popleft()
        stake.queued = False
        if not (stake.missing and (free := work.available(stake.wanted))):
            continue
        count = min(max(even, _FIRST_PORTION, 3 * work.started), max(runs, group.granule))
        if len(free) <= count * 1.25 + group.granule / 2:  # Leave no crumbs.
            count = len(free)
        task.jobs.append(work.claim(free[:count]))
        task.stakes.append(stake)
        task.seconds += count * group.rate
        task.bytes += count * group.run_bytes
        if work.available(stake.wanted):
            group.waiting.append(stake)
            stake.queued = True
        runs -= count
        task.closed = work.suspect or len(task.jobs) == _TASK_JOBS or task.bytes >= _TASK_BYTES
        if runs <= 0 or task.closed:
            return
