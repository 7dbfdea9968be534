"""The CPU time that a thread's own clock misses."""

import time
from contextlib import suppress

import psutil


def seconds_elsewhere() -> float:
    """Return that of this process's other threads, and of its descendants, alive or ended."""
    process = psutil.Process()
    own = process.cpu_times()
    seconds = own.children_user + own.children_system
    for child in process.children(recursive=True):
        with suppress(psutil.Error):  # It has just ended.
            times = child.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds + time.process_time() - time.thread_time()
