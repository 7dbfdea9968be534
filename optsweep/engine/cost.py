"""What a run is expected to take, in time, memory and storage."""

from typing import NamedTuple

from optsweep import catalogue
from optsweep.core.arrays import LANES
from optsweep.core.cell import Cell, ResolvedStart
from optsweep.engine.defaults import completed, facts
from optsweep.engine.timing import seconds_of
from optsweep.formula.parse import calculate
from optsweep.functions.formula import Formula
from optsweep.protocol.method import Algorithm, Method
from optsweep.runs import CHECKPOINT, METRICS, TARGETS

#: Numbers in a batch's largest array: enough to hide Python's overhead, few enough for the cache.
BATCH_NUMBERS = 2**17
_BATCH_BYTES = 2**26


def _sizes(cell: Cell) -> dict[str, float]:
    params = completed(cell).params
    counts = {name: value for name, value in params.items() if isinstance(value, int)}
    return facts(cell.landscape) | {"N": cell.N or 1} | counts


def granule(cell: Cell) -> int:
    """Runs are computed in groups of this many, and fewer cost the same."""
    return 1 if catalogue.method_of(cell).whole_run else LANES


def block(cell: Cell) -> int:
    """The runs in a full batch. With far fewer, Python's overhead on each step shows."""
    if granule(cell) == 1:
        return 1
    rotation = cell.landscape.m**2 // 4 * cell.landscape.rotate  # One array among about four.
    in_cache = BATCH_NUMBERS // (LANES * (numbers_per_run(cell) + rotation + 2))
    return LANES * max(1, min(in_cache, _BATCH_BYTES // working_bytes(cell)))


def numbers_per_run(cell: Cell) -> int:
    """The size of the largest array that a run works on."""
    return int(calculate(catalogue.method_of(cell).points_held, _sizes(cell))) * cell.landscape.m


def evaluations_per_run(cell: Cell) -> int:
    """What a run spends if nothing stops it early."""
    method = catalogue.method_of(cell)
    if not issubclass(method, Method):
        return cell.budget or cell.steps
    price = cell.landscape.gradient_cost if method.uses_gradient else 1
    spent = int(calculate(method.step_cost, _sizes(cell))) * price * cell.steps
    return min(spent, cell.budget or spent)


def start_cost(method: type[Algorithm], start: ResolvedStart) -> int:
    """A method that ends at its best point pays for a stated start, so as never to end above it."""
    return method.ends_at_best and start.point is not None


class Cost(NamedTuple):
    """What the runs of one shape take.

    Attributes:
        batch_seconds: for the Python of each step, however few runs a batch has.
        known: whether the times mean anything: other people's code may take any time at all.
    """

    granule: int = 1
    block: int = 1
    run_bytes: int = 1000
    batch_seconds: float = 0.0
    run_seconds: float = 1e-3
    known: bool = False

    def seconds(self, runs: int) -> float:
        computed = -(-runs // self.granule) * self.granule
        return -(-runs // self.block) * self.batch_seconds + computed * self.run_seconds


def cost_of(cell: Cell) -> Cost:
    function, held = (
        catalogue.function_of(cell.landscape),
        numbers_per_run(cell) // cell.landscape.m,
    )
    method = catalogue.method_of(cell)
    times = seconds_of(cell, method, function, held, evaluations_per_run(cell))
    known = isinstance(function, Formula) and not cell.from_plugin
    return Cost(granule(cell), block(cell), bytes_per_run(cell), *times, known)


def bytes_per_run(cell: Cell) -> int:
    """The size of a run's results before compression."""
    trajectory = cell.checkpoints * (len(CHECKPOINT) + cell.coordinates)
    return METRICS.itemsize + 8 * (cell.landscape.m + len(TARGETS) + trajectory)


def working_bytes(cell: Cell) -> int:
    """The memory of the smallest batch: some arrays of points, the rotations and the results."""
    numbers = 10 * numbers_per_run(cell) + 4 * cell.landscape.m**2 * cell.landscape.rotate
    return granule(cell) * (8 * numbers + bytes_per_run(cell))
