"""Call a function in a process of its own, so that it can neither stall nor end the caller."""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import TypeVar

from optsweep.core.errors import OptsweepError

R = TypeVar("R")


def apart(work: Callable[[], R], what: str, seconds: float | None = None) -> R:
    """Return `work()`, or raise the `OptsweepError` that it raises. It must survive pickling.

    `what` is the subject of the message if the process crashes or takes more than `seconds`.
    """
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(seconds or 0)]
    request = pickle.dumps(work)
    try:
        done = subprocess.run(command, input=request, stdout=subprocess.PIPE, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise OptsweepError(f"{what} took longer than the limit of {seconds:g} s") from None
    if not done.stdout:
        how = signal.strsignal(-done.returncode) if done.returncode < 0 else "see the server's log"
        raise OptsweepError(f"{what} crashed ({how})")
    answer = pickle.loads(done.stdout)
    if isinstance(answer, OptsweepError):
        raise answer
    if isinstance(answer, RuntimeError):
        raise OptsweepError(f"{what} failed: {answer}")
    return answer


def _outlive_nobody(parent: int, seconds: float) -> None:
    """End with the parent. Native code may keep this from looking, and then the alarm ends it."""
    signal.alarm(math.ceil(seconds) + 5 if seconds else 0)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _answer() -> None:
    _outlive_nobody(int(sys.argv[1]), float(sys.argv[2]))
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever the work prints must not mix with its answer.
    try:
        answer = pickle.load(sys.stdin.buffer)()
    except OptsweepError as error:
        answer = error
    except (Exception, SystemExit) as error:  # Its own class may be unknown to the parent.
        traceback.print_exc()
        answer = RuntimeError(repr(error))
    channel.write(pickle.dumps(answer))
    channel.close()
    sys.stdout.flush()
    os._exit(0)  # The work may have left threads that never end.


if __name__ == "__main__":
    _answer()
