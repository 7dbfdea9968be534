"""How long sweeps have been running."""

import time


class Stopwatch:
    """It lives in the writer's memory, so the time for which no server ran is never counted."""

    def __init__(self) -> None:
        self._since: dict[str, float] = {}

    def lap(self, sweep: str, running: bool) -> float:
        """Return the seconds that a sweep has run since its last lap. It may go on `running`."""
        now = time.monotonic()
        seconds = now - self._since.pop(sweep, now)
        if running:
            self._since[sweep] = now
        return seconds
