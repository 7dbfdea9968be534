"""Child processes that start in milliseconds, as copies of one that has done the slow imports.

That template never runs users' code, so each child meets a plug-in and its data afresh. Between the
two stands a keeper, which kills the child when its owner lets go or dies, even in native code.
"""

import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn

from optsweep.core.bulk import in_bulk

Preparation = Callable[[], object]

_lock = threading.Lock()
_template: tuple[subprocess.Popen[bytes], socket.socket] | None = None


class Ended(Exception):
    """A child ended without answering. The message says how."""


class Child:
    """A process that calls `main` with its connection, once the template has called `prepare`."""

    def __init__(self, main: Callable[[Connection], None], prepare: Preparation = int) -> None:
        self._connection, theirs = Pipe()
        self._keeper, other = socket.socketpair()
        with theirs, other:
            have_ready(prepare, theirs.fileno(), other.fileno())
        self._main: Callable[[Connection], None] | None = main

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` tells what became of it.
            main = self._main
            if main:
                self._main = None
                self._connection.send(main)
            self._connection.send(message)

    def receive(self, seconds: float | None = None) -> Any:
        ready = wait([self._connection, self._keeper], seconds)
        if not ready:
            raise TimeoutError
        with suppress(EOFError, OSError):
            if self._connection in ready:
                return self._connection.recv()
        with suppress(OSError):
            killed_by = int.from_bytes(self._keeper.recv(1))
            if killed_by:
                raise Ended(signal.strsignal(killed_by))
        raise Ended("see the server's log")

    def alive(self) -> bool:
        return not wait([self._keeper], 0)

    def kill(self) -> None:
        """Any thread may call this."""
        with suppress(OSError):
            self._keeper.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._keeper.close()
        self._connection.close()


def have_ready(prepare: Preparation, *descriptors: int) -> None:
    """Have the template call a function, in the background and once for all later children."""
    global _template
    with _lock:
        if _template is None or _template[0].poll() is not None:
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    env={"OMP_NUM_THREADS": "1"} | dict(os.environ),  # As in Ray's workers.
                    stdin=theirs.fileno(),
                    stdout=2,  # The owner's may be carrying JSON.
                    start_new_session=True,
                )
            _template = process, ours
        socket.send_fds(_template[1], [pickle.dumps(prepare)], descriptors)


def _be_template() -> NoReturn:
    requests = socket.socket(fileno=os.dup(0))
    prepared = set()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        prepare, descriptors, *_ = socket.recv_fds(requests, 4096, 2)
        if not prepare:  # The owner is gone.
            os._exit(0)
        if prepare not in prepared:
            prepared.add(prepare)
            with in_bulk():
                pickle.loads(prepare)()
                gc.freeze()  # Else each child would copy all the pages that it searches.
        if descriptors and not os.fork():
            requests.close()
            _be_keeper(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _be_keeper(channel: int, owner: int) -> NoReturn:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    child = os.fork()
    if not child:
        os.close(owner)
        _be_child(channel)
    os.close(channel)
    with suppress(OSError):
        os.setpgid(child, child)  # Whatever it starts ends with it.

    def kill(after: float | None) -> None:
        wait([owner], after)
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)

    threading.Thread(target=kill, args=[None], daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    kill(after=0)
    with suppress(OSError):
        os.write(owner, bytes([max(-code, 0)]))
    os._exit(0)


def _be_child(channel: int) -> NoReturn:
    os.set_inheritable(channel, False)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    try:
        connection = Connection(channel)
        connection.recv()(connection)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(0)  # The work may have left threads that never end.


if __name__ == "__main__":
    _be_template()
