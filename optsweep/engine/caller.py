"""Keep a run's evaluations in one thread of one process.

Another process would not be charged. The calls of several threads would be charged in an order
that changes from one time to the next, and so would the run.
"""

from os import getpid
from threading import get_ident

from optsweep.core.errors import OptsweepError


def refusal(cause: str) -> OptsweepError:
    return OptsweepError(
        f"the function that a method is given {cause}, since its calls are counted in order. Give "
        "it many points in one call instead. A vectorized function may work on those in parallel"
    )


class SoleCaller:
    """The first thread that calls is the only one that may."""

    def __init__(self) -> None:
        self._process = getpid()
        self._first: dict[str, int] = {}
        self._refused: OptsweepError | None = None

    def check(self) -> None:
        thread = get_ident()
        if getpid() != self._process:
            raise refusal("cannot be called in another process")
        if self._first.setdefault("thread", thread) != thread:  # This is atomic.
            self._refused = refusal("cannot be called from several threads")
            raise self._refused

    def raise_refusal(self) -> None:
        """An error in a thread ends only that thread, and the run would go on without its calls."""
        if self._refused:
            raise self._refused
