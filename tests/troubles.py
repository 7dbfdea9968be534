"""A plug-in of functions that misbehave, each in its own way. The test servers load it."""

import os
import signal
import time
import traceback

import optsweep

declare = optsweep.function(bounds=(-1, 1), minimum=0, minimizer=0, gradient=True, vectorized=True)


def _in_worker():
    return any(frame.f_code.co_name == "work" for frame, _ in traceback.walk_stack(None))


def _bowl(x):
    return (x**2).sum(axis=1), 2 * x


@declare
def raises(x):
    raise ArithmeticError("no such number \0 \udc80")


@declare
def raises_far_out(x):
    if abs(x).max() > 1e3:
        raise ArithmeticError("too far out")
    return _bowl(x)


@declare
def kills_its_worker(x):
    if _in_worker():
        os.kill(os.getpid(), signal.SIGKILL)
    return _bowl(x)


@declare
def crashes_anywhere(x):
    os.kill(os.getpid(), signal.SIGSEGV)


@declare
def sleeps(x, seconds=0.01):
    time.sleep(seconds * _in_worker())
    return _bowl(x)


@declare
def dawdles(x):
    """Makes a sweep last, whatever the machine, yet is quick to compute again outside a worker."""
    time.sleep(2e-5 * len(x) * _in_worker())
    return _bowl(x)


@declare
def takes_20_ms(x):
    time.sleep(0.02 * len(x))
    return _bowl(x)


@declare
def crashes_outside(x):
    if abs(x).max() > 1:
        os.kill(os.getpid(), signal.SIGSEGV)
    return _bowl(x)


_leaked = []


@declare
def leaks(x):
    if _in_worker() and not _leaked:
        _leaked.append(b"x" * 6 * 10**8)
    return _bowl(x)
