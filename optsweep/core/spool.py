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
        piece = bytes(data)
        self._pieces.append(piece)
        return len(piece)

    def drain(self) -> bytes:
        content = b"".join(self._pieces)
        self._pieces.clear()
        return content
