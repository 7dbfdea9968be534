"""Foresee the seconds that a batch takes, from the sizes of its arrays and of its formula.

`python -m benchmarks.estimates` holds this against measurements, and with `fit` prints the table.
"""

from functools import lru_cache

from optsweep.core.cell import Cell
from optsweep.formula.derive import gradient
from optsweep.formula.graph import Node, in_order
from optsweep.functions.formula import Formula
from optsweep.protocol.function import Function
from optsweep.protocol.method import Algorithm

#: A method's own work for each call of the function: µs of Python, and then for each point that it
#: holds, ns, and ns for each coordinate. A solver is taken to make a call for each evaluation.
METHODS: dict[str, tuple[float, float, float]] = {}
_OTHER_METHOD, _OTHER_SOLVER = (40, 5, 3), (100, 0, 0)

#: Nanoseconds for an operation of a formula. Any other goes through the C library, lane by lane.
_OPERATIONS = {
    **dict.fromkeys(["constant", "m"], 0),
    **dict.fromkeys(["read", "reduce", "add", "subtract", "multiply", "negative", "square"], 0.04),
    **dict.fromkeys(["absolute", "sign", "floor", "rint", "minimum", "maximum"], 0.04),
    **dict.fromkeys(["less", "equal", "where"], 0.04),
    **dict.fromkeys(["divide", "sqrt", "sin_turns", "cos_turns"], 0.3),
    **dict.fromkeys(["sin", "cos", "exp", "log"], 0.6),
}
_LIBRARY_CALL = 12


def seconds_of(
    cell: Cell, method: type[Algorithm], function: Function, held: int, evaluations: int
) -> tuple[float, float]:
    """Return the seconds of a batch however few runs it has, and those of each run."""
    usual = _OTHER_SOLVER if method.whole_run else _OTHER_METHOD
    python, point, coordinate = usual if cell.from_plugin else METHODS.get(method.name, usual)
    m, rotated = cell.landscape.m, cell.landscape.rotate
    calls = evaluations if method.whole_run else max(cell.steps, evaluations / held)
    own = calls * held * (point + m * coordinate)

    once, each = 1e9 * function.overhead, 1.0
    if isinstance(function, Formula):
        once, each = _formula(function.graph, method.uses_gradient)
    each += 0.3 * cell.landscape.confined
    # A product for each run reads the whole matrix, however few the points.
    turns = (calls + cell.checkpoints + evaluations / 8) * (1 + method.uses_gradient)
    rotations = rotated * (turns * m * (m * 0.25 + 8) + m**2 * (20 + m / 25))
    looks = cell.checkpoints * (held if getattr(method, "population", False) else 1)
    recording = 1500 + 40 * cell.checkpoints + 10 * m
    run = own + (evaluations + looks) * (once + m * each) + rotations + recording
    return 1e-6 * (500 + 25 * cell.checkpoints + calls * (python + 8 * rotated)), 1e-9 * run


@lru_cache(maxsize=256)
def _formula(root: Node, with_gradient: bool) -> tuple[float, float]:
    """Return the nanoseconds for a point, and for each of its coordinates."""
    times = [0.0, 0.0]
    for node in in_order([root, *(gradient(root).values() if with_gradient else ())]):
        times[node.trim is not None] += node.varies * _OPERATIONS.get(node.op, _LIBRARY_CALL)
    return times[0], times[1]
