"""The bridge from writers that want a file to a response that wants an iterator."""

import io
from typing import Any


class Spool(io.RawIOBase):
    """A file that holds what is written to it until that is drained."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(piece := bytes(data))
        return len(piece)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)
