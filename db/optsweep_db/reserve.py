"""Room on SQLite's disk, held by a file. Even deleting needs some, as it is written to the log."""

import os
from pathlib import Path

from optsweep.service_errors import DiskFull

_BYTES = 32 * 2**20


class Reserve:
    def __init__(self, path: Path) -> None:
        self._path = path

    def release(self) -> None:
        self._path.unlink(missing_ok=True)

    def hold(self) -> None:
        if self._path.exists() and self._path.stat().st_size == _BYTES:
            return
        try:
            self._path.write_bytes(os.urandom(2**20) * (_BYTES >> 20))  # Zeros may take no room.
        except OSError as error:
            self.release()
            raise DiskFull(f"the database's disk is full ({error.strerror})") from None
