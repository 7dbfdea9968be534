"""Stay with a sweep until it ends. It is cancelled if the user leaves, in whatever way."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import typer

from optsweep import Client, Sweep
from optsweep.client.schemas import UNFINISHED
from optsweep.core.errors import OptsweepError
from optsweep_cli.terminal import say

#: By name, since not every system has all of them.
_LEAVING = ("SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def attended(start: Callable[[], Sweep]) -> Iterator[Sweep]:
    """Start a sweep. Only its id can cancel it, so a first interruption waits for that."""
    sweep = None
    interruptions = 0

    def interrupt(*_: object) -> None:
        nonlocal interruptions
        interruptions += 1
        if interruptions == (1 if sweep else 2):
            raise KeyboardInterrupt
        if not sweep:
            _say_if_heard("Cancelling as soon as the server has the spec. Ctrl-C again to leave.")

    usual = {}
    for number in signal.Signals:
        if number.name in _LEAVING and signal.getsignal(number) != signal.SIG_IGN:
            usual[number] = signal.signal(number, interrupt)
    try:
        sweep = start()
        if interruptions:
            raise KeyboardInterrupt
        yield sweep
    except (KeyboardInterrupt, OSError):  # A bar cannot be drawn on a terminal that was closed.
        with suppress(OptsweepError):
            if sweep and sweep.cancel().status == "cancelled":
                _say_if_heard("Cancelled. The finished runs are kept, and are reused next time.")
        if not interruptions:
            raise
        raise typer.Exit(130) from None
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _say_if_heard(message: str) -> None:
    with suppress(OSError):  # The terminal may be gone.
        say(message)


def follow(client: Client, sweep: Sweep) -> None:
    """Show a sweep's progress until it ends."""
    from optsweep.client.progress import duration

    start = time.monotonic()
    say(f"Sweep {sweep.id}" + (f": {sweep.name}" if sweep.name else ""))
    say("\n".join(sweep.notes))
    others = [s.id for s in client.sweeps(100) if s.status in UNFINISHED and s.id != sweep.id]
    if others:
        say(f"It shares the workers with {', '.join(others)}; `optsweep cancel ID` stops a sweep.")
    with _announcing_dashboard(client):
        sweep.wait()
    say(f"Done in {duration(time.monotonic() - start)}")


@contextmanager
def _announcing_dashboard(client: Client) -> Iterator[None]:
    """Print the dashboard's address once it has one. Runs start before it does."""
    ended = threading.Event()

    def watch() -> None:
        with suppress(OptsweepError):  # The wait for the sweep reports these.
            while not (url := client.cluster().dashboard_url):
                if ended.wait(0.5):
                    return
            say(f"Ray dashboard: {url} (token: optsweep token --ray)")

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join(1)
