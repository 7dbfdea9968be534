"""The files that plug-ins read. They are as much a part of a cell's identity as the code is.

Python reports every file that is opened. It is put down to each of the user's modules that has a
call under way, so a loader that several plug-ins share, and that reads only once, counts for all.
"""

import hashlib
import os
import stat
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from optsweep.core.cell import Data

#: What these read on a plug-in's behalf is code, or their own caches.
_MACHINERY = {"importlib", "_frozen_importlib_external", "linecache", "numba", "optsweep"}


class _Read(NamedTuple):
    """A file as it was when it was opened."""

    path: str
    inode: int
    size: int
    changed: int


#: For each watched top-level module, since when it is watched, and what it has read.
_since: dict[str, int] = {}
_reads: dict[str, set[_Read]] = defaultdict(set)


def watch(modules: Iterable[str]) -> None:
    _listen()
    for module in modules:
        _since.setdefault(module, time.time_ns())


def forget() -> None:
    _since.clear()
    _reads.clear()


def read_by(modules: Iterable[str]) -> Data:
    """Identify what these modules have read, but for scratch files: those written since loading."""
    found = {
        (Path(read.path).name, digest)
        for module in modules
        for read in list(_reads[module])
        if not _since[module] <= read.changed <= time.time_ns() and (digest := _digest(read))
    }
    return sorted(found)


def first_difference(modules: Iterable[str], data: Data) -> str | None:
    """Return a file among `data` that these modules have read with other contents."""
    names, known = {name for name, _ in data}, set(data)
    for module in modules:
        for read in list(_reads[module]):
            if (name := Path(read.path).name) not in names:
                if _now(read.path) != read:  # Else scratch files would pile up.
                    _reads[module].discard(read)
            elif (name, _digest(read)) not in known:
                return read.path
    return None


@cache
def _listen() -> None:
    def hook(event: str, args: tuple[Any, ...]) -> None:
        reading = event == "open" and args[2] & os.O_ACCMODE != os.O_WRONLY
        if (reading or event == "sqlite3.connect") and not isinstance(args[0], int):
            readers = set(_readers(sys._getframe().f_back))
            if readers and (read := _now(args[0])):
                for module in readers:
                    _reads[module].add(read)

    sys.addaudithook(hook)


def _readers(frame: FrameType | None) -> Iterator[str]:
    """Yield the watched modules on the stack, unless the file is another's own business."""
    found = False
    while frame:
        module = str(frame.f_globals.get("__name__")).partition(".")[0]
        if module in _since:
            found = True
            yield module
        elif not found and (module in _MACHINERY or frame.f_code.co_name == "<module>"):
            return
        frame = frame.f_back


def _now(file: Any) -> _Read | None:
    with suppress(OSError, TypeError, ValueError):
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
        status = os.stat(path)  # noqa: PTH116
        if stat.S_ISREG(status.st_mode) and not path.startswith(("/proc/", "/sys/")):
            return _Read(path, status.st_ino, status.st_size, status.st_ctime_ns)
    return None


@lru_cache(maxsize=100_000)
def _digest(read: _Read) -> str | None:
    """None if the file is no longer what was read."""
    with suppress(OSError), Path(read.path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:24]
        return digest if _now(read.path) == read else None
    return None
