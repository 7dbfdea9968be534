"""Call a function in a process of its own, so that it can neither stall nor end the caller."""

import sys
import traceback
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from typing import TypeVar

from optsweep.core.errors import OptsweepError
from optsweep.core.forking import Child, Ended, Preparation

R = TypeVar("R")


def apart(
    work: Callable[[], R], what: str, seconds: float | None = None, prepare: Preparation = int
) -> R:
    """Return `work()`, or raise the `OptsweepError` that it raises. It must survive pickling.

    `what` is the subject of the message if the process crashes or takes more than `seconds`.
    """
    with closing(Child(_answer, prepare)) as child:
        child.send(work)
        try:
            answer = child.receive(seconds)
        except TimeoutError:
            raise OptsweepError(f"{what} took longer than the limit of {seconds:g} s") from None
        except Ended as how:
            raise OptsweepError(f"{what} crashed ({how})") from None
    if isinstance(answer, OptsweepError):
        raise answer
    if isinstance(answer, RuntimeError):
        raise OptsweepError(f"{what} failed: {answer}")
    return answer


def _answer(connection: Connection) -> None:
    try:
        answer = connection.recv()()
    except OptsweepError as error:
        answer = error
    except (Exception, SystemExit) as error:  # Its own class may be unknown to the parent.
        traceback.print_exc()
        answer = RuntimeError(repr(error))
    sys.stdout.flush()
    connection.send(answer)
