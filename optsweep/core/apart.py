"""Call a function in a process of its own, so that it can neither stall nor end the caller."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from optsweep.core.errors import OptsweepError

R = TypeVar("R")


def apart(work: Callable[[], R], what: str, seconds: float | None = None) -> R:
    """Return `work()`, or raise the `OptsweepError` that it raises. It must survive pickling.

    `what` is the subject of the message if the process crashes or takes more than `seconds`.
    """
    command, request = [sys.executable, "-P", "-m", __name__], pickle.dumps(work)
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
    return answer


def _answer() -> None:
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever the work prints must not mix with its answer.
    try:
        answer = pickle.load(sys.stdin.buffer)()
    except OptsweepError as error:
        answer = error
    channel.write(pickle.dumps(answer))
    channel.close()


if __name__ == "__main__":
    _answer()
