"""A server on the data folder for as long as any client needs one."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

from optsweep.client import server_lock
from optsweep.client.locks import locked
from optsweep.client.settings import Settings
from optsweep.core.errors import OptsweepError
from optsweep.service_errors import Conflict

_STARTS = 4
_LOG_BYTES = 2**20


class LocalServer:
    """Uses the folder's server, and starts a temporary one whenever there is none.

    A temporary server is shared: the last client to leave stops it. It also stops by itself if
    its clients are killed.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._log = settings.path("server.log")
        self._log_start = 0
        self._children: list[subprocess.Popen[bytes]] = []
        self._lease = ExitStack()
        self._lease.enter_context(
            locked(settings.path(server_lock.CLIENTS_LOCK), patience=None, shared=True)
        )
        self._closed = False
        with suppress(Conflict):  # The first request reports it.
            if server_lock.find(settings) is None:
                self._start()

    def url(self) -> str:
        if self._closed:
            raise OptsweepError("this client is closed; read results inside its `with` block")
        while (server := server_lock.find(self._settings)) is None:
            status = self._children[-1].poll() if self._children else 0
            if status == 1 or (status is not None and len(self._children) == _STARTS):
                raise OptsweepError(self._last_words())
            if status is not None:
                self._start()
            time.sleep(0.02)
        return server.url

    def close(self) -> None:
        self._closed = True
        self._lease.close()
        with locked(self._settings.path(server_lock.CLIENTS_LOCK), patience=0) as last:
            if not last:
                return
            with suppress(Conflict, ProcessLookupError):  # One on another host is not ours to stop.
                server = server_lock.find(self._settings)
                if server and server.temporary:
                    os.kill(server.pid, signal.SIGTERM)
                    while server_lock.find(self._settings) == server:
                        time.sleep(0.02)
            for child in self._children:
                child.kill()  # It has let go of everything, or not yet taken anything.
                child.wait()

    def _start(self) -> None:
        short = self._log.exists() and self._log.stat().st_size < _LOG_BYTES
        with self._log.open("ab" if short else "wb") as log:
            self._log_start = log.tell()
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "optsweep_cli", "serve", "--port=0", "--temporary"],
                env=os.environ | self._settings.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for this client; others may need the server.
            )
        self._children.append(child)

    def _last_words(self) -> str:
        text = self._log.read_bytes()[self._log_start :].decode(errors="replace")
        _, found, reason = text.rpartition("Error: ")
        return reason.strip() if found else f"the server keeps stopping; see {self._log}"
