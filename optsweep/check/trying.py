"""What the tests of functions and of methods share."""

from collections.abc import Callable
from typing import Any

from optsweep.core.cell import Cell
from optsweep.planning.plan import plan
from optsweep.spec.model import Spec

#: The runs of a batch that is tried.
RUNS = 24

#: A test takes a method or a function, and m. It returns what is wrong, if anything.
Test = Callable[[Any, int], str | None]


def cells_of(**spec: Any) -> list[Cell]:
    planned = plan(Spec.check({"success": {"value": 0}} | spec), identify=False)
    return [entry.cell for entry in planned.entries]
