"""How the server on a data folder is found: it holds a lock on a file that has its address.

A file that a dead server left behind is not locked, so its address is never trusted with the token.
"""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from optsweep.client.locks import locked
from optsweep.client.settings import Settings
from optsweep.service_errors import Conflict

SERVER_LOCK = "server.lock"
#: Each client that needs a temporary server holds this lock, shared with the others.
CLIENTS_LOCK = "clients.lock"
_SPACES = "net", "pid"


class RunningServer(NamedTuple):
    url: str
    pid: int
    temporary: bool
    host: str = "an unknown host"
    #: Where its address and its process number have their meaning.
    place: str = ""


def find(settings: Settings) -> RunningServer | None:
    path = settings.path(SERVER_LOCK)
    with locked(path, patience=0, shared=True) as vacant:
        text = "" if vacant else path.read_text()
    server = RunningServer(*json.loads(text)) if text.endswith("\n") else None
    if server and server.place != _here():
        raise Conflict(
            f"the data folder {settings.home} is in use by a server on another machine or in "
            f"another container: {server.host}, process {server.pid}. Work there, give its address "
            "as OPTSWEEP_URL, or set another OPTSWEEP_HOME"
        )
    return server


def _here() -> str:
    """Equal for processes that share their loopback and their process numbers."""
    boot = [file.read_text() for file in Path("/proc/sys/kernel/random").glob("boot_id")]
    spaces = [str(ns.readlink()) for ns in Path("/proc/self/ns").glob("*") if ns.name in _SPACES]
    return " ".join(sorted(boot + spaces)) or socket.gethostname()


@contextmanager
def occupy(settings: Settings, temporary: bool) -> Iterator[Callable[[str], None]]:
    """Be this folder's server. Yields a function that publishes the address."""
    with locked(settings.path(SERVER_LOCK), patience=1) as file:
        if file is None:
            other = find(settings)
            where = f" at {other.url} (process {other.pid})" if other else ""
            raise Conflict(f"another optsweep server is using this data folder{where}")
        file.truncate(0)
        about = [os.getpid(), temporary, socket.gethostname(), _here()]
        yield lambda url: print(json.dumps([url, *about]), file=file, flush=True)
        file.truncate(0)
