"""File locks. The system releases them when their process ends, however it ends."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO


@contextmanager
def locked(path: Path, patience: float | None, shared: bool = False) -> Iterator[TextIO | None]:
    """Hold `path` and yield it, or yield None if others keep it for `patience` seconds."""
    import fcntl  # Only a server on this machine needs Unix.

    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    deadline = time.monotonic() + (patience or 0)
    with path.open("a+") as file:

        def taken() -> bool:
            with suppress(BlockingIOError):
                fcntl.flock(file, mode if patience is None else mode | fcntl.LOCK_NB)
                return True
            return False

        held = taken()
        while not held and time.monotonic() < deadline:
            time.sleep(0.02)
            held = taken()
        yield file if held else None
