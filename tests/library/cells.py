"""Shorthand for running the engine on a spec given as keywords."""

import numpy as np

from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.planning.plan import plan
from optsweep.spec.model import Spec


def cells(**spec):
    defaults = {"method": "gd", "function": "ackley", "success": {"value": 0}}
    return [entry.cell for entry in plan(Spec.check(defaults | spec)).entries]


def cell(**spec):
    (only,) = cells(**spec)
    return only


def runs_of(count=1, **spec):
    return run([Job(cell(**spec), 0, count)])[0]


def assert_identical(a, b):
    """Bit for bit, apart from the CPU time."""
    for name in set(a.metrics.dtype.names) - {"cpu_seconds"}:
        np.testing.assert_array_equal(a.metrics[name], b.metrics[name], err_msg=name)
    for name in ("final_x", "hits", "trajectory"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
    for ours, theirs in zip(a.history.entries, b.history.entries, strict=True):
        np.testing.assert_array_equal(ours, theirs, err_msg="history")
