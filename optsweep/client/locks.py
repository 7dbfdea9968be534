"""File locks. The system releases them when their process ends, however it ends."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def exclusive(path: Path, patience: float | None) -> Iterator[TextIO | None]:
    """Hold `path` alone and yield it, or yield None if others keep it for `patience` seconds."""
    with path.open("a+") as file:
        yield file if _acquire(file, fcntl.LOCK_EX, patience) else None


@contextmanager
def shared(path: Path, patience: float | None) -> Iterator[TextIO | None]:
    """Like `exclusive`, but beside any other shared holders."""
    with path.open("a+") as file:
        yield file if _acquire(file, fcntl.LOCK_SH, patience) else None


def _acquire(file: TextIO, mode: int, patience: float | None) -> bool:
    deadline = time.monotonic() + (patience or 0)
    while True:
        try:
            fcntl.flock(file, mode if patience is None else mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        else:
            return True
