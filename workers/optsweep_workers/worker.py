"""A worker process's care of itself: it reports progress, and ends if it hangs or has leaked."""

import faulthandler
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

from optsweep.catalogue import Source
from optsweep.core.cell import Job
from optsweep.core.pulse import pulse
from optsweep.engine.preparing import prepare
from optsweep_workers.task import TaskResult, compute

#: The usual task has ended before its first report.
_FIRST_REPORT_SECONDS = 0.7
_LOOK_SECONDS = 0.25
#: A worker that holds more than these bytes ends after it has been idle for these seconds.
_IDLE_BYTES = 500 * 10**6
_IDLE_SECONDS = 5

_retirement: threading.Timer | None = None


class Progress(NamedTuple):
    """The share of a task that is done, and the seconds that this took."""

    share: float
    seconds: float


Report = Callable[[Progress], None]


def work(
    jobs: Sequence[Job], sources: Sequence[Source], patience: float, report: Report
) -> TaskResult:
    """Compute a task, and while it advances, `report` that."""
    global _retirement
    if _retirement:
        _retirement.cancel()
    prepare()
    pulse.runs = 0
    ended = threading.Event()
    runs = sum(job.runs for job in jobs)
    watcher = threading.Thread(target=_watch, args=(ended, runs, report, patience), daemon=True)
    _expect_news(patience)
    watcher.start()
    try:
        return compute(jobs, sources)
    finally:
        ended.set()
        watcher.join()
        faulthandler.cancel_dump_traceback_later()
        if psutil.Process().memory_info().rss > _IDLE_BYTES:
            _retirement = threading.Timer(_IDLE_SECONDS, os._exit, [0])
            _retirement.start()


class Spare:
    """A worker that takes none of Ray's CPUs, and so never waits for one."""

    def __init__(self) -> None:
        prepare()

    def work(self, *task: object) -> TaskResult:
        result = work(*task)  # type: ignore[arg-type]
        if _retirement:  # It is ended anyway when it is no longer needed.
            _retirement.cancel()
        return result


def _watch(ended: threading.Event, runs: int, report: Report, patience: float) -> None:
    began = time.monotonic()
    computing_since = began
    seen = pulse.beats
    while not ended.wait(_LOOK_SECONDS):
        beats = pulse.beats
        if beats == seen and not pulse.compiling:
            continue
        seen = beats
        _expect_news(patience)
        now = time.monotonic()
        if pulse.compiling:
            computing_since = now
        if now - began > _FIRST_REPORT_SECONDS:
            share = 0 if pulse.compiling else min(pulse.runs / runs, 1)
            with suppress(Exception):  # A report that is lost is no reason to stop watching.
                report(Progress(share, now - computing_since))


def _expect_news(seconds: float) -> None:
    # Ending the process is the one way to stop native code, and logs where it was stuck.
    faulthandler.dump_traceback_later(seconds + _LOOK_SECONDS, exit=True, file=sys.__stderr__ or 2)
