"""Signs that this process's work advances, for another thread to watch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Pulse:
    #: Rises with every step, and every call of a function.
    beats: int = 0
    #: The kernels that are being compiled, which takes a while but always ends.
    compiling: int = 0
    #: Those computed so far. One that is under way counts by the share of its steps that is done.
    runs: float = 0.0

    @contextmanager
    def compilation(self) -> Iterator[None]:
        self.compiling += 1
        try:
            yield
        finally:
            self.compiling -= 1


pulse = Pulse()
