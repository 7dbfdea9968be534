"""How the server on a data folder is found: it holds a lock on a file that has its address.

A file that a dead server left behind is not locked, so its address is never trusted with the token.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from optsweep.client.locks import locked
from optsweep.client.settings import Settings
from optsweep.service_errors import Conflict

SERVER_LOCK = "server.lock"
#: Each client that needs a temporary server holds this lock, shared with the others.
CLIENTS_LOCK = "clients.lock"


class RunningServer(NamedTuple):
    url: str
    pid: int
    temporary: bool
    plugins: list[str]


def find(settings: Settings) -> RunningServer | None:
    path = settings.path(SERVER_LOCK)
    with locked(path, patience=0, shared=True) as vacant:
        text = "" if vacant else path.read_text()
    return RunningServer(*json.loads(text)) if text.endswith("\n") else None


@contextmanager
def occupy(settings: Settings, temporary: bool) -> Iterator[Callable[[str], None]]:
    """Be this folder's server. Yields a function that publishes the address."""
    with locked(settings.path(SERVER_LOCK), patience=1) as file:
        if file is None:
            where = f" at {other.url} (process {other.pid})" if (other := find(settings)) else ""
            raise Conflict(f"another optsweep server is using this data folder{where}")
        file.truncate(0)
        about = [os.getpid(), temporary, [str(path.resolve()) for path in settings.plugins]]
        yield lambda url: print(json.dumps([url, *about]), file=file, flush=True)
        file.truncate(0)
