"""What cells of one shape cost, and so how many of their runs belong in a task."""

from optsweep import catalogue
from optsweep.core.cell import Cell
from optsweep.engine import cost
from optsweep.functions.formula import Formula

#: Batches of unknown code grow by this factor, while that cuts a run's time to this share.
_GROWTH, _WORTHWHILE = 4, 0.85


class ShapeCost:
    """A sweep's cells of one shape. They share batches, and cost the same per run.

    Each step of a batch has Python of its own, so a batch of few runs can take nearly as long as a
    full one. Sizing tasks by time alone would then keep them small for ever. So none is cut below
    `efficient` runs, however long that makes it, until the sweep is about to end.
    """

    def __init__(self, cell: Cell) -> None:
        self.error: str | None = None
        try:
            self.sources = catalogue.sources_for(cell)
        except catalogue.PluginError as error:  # Its code has gone since the sweep was submitted.
            self.error, self.rate = str(error), 0.0
            return
        self.granule = cost.granule(cell)
        self.run_bytes = cost.bytes_per_run(cell)
        #: Seconds per run: a guess until it is `timed`.
        self.rate = cost.seconds_per_run(cell)
        self.timed = False
        calls = cost.evaluations_per_run(cell) * cell.landscape.m / cost.numbers_per_run(cell)
        #: Roughly the seconds that a batch takes however few runs it has.
        self.overhead = 5e-4 + 3e-5 * max(cell.steps, calls)
        #: Whether the guesses mean anything: other people's Python may take any time at all.
        self.known = not self.sources and isinstance(catalogue.function_of(cell.landscape), Formula)
        self._block = cost.block(cell)
        self.efficient = self._block if self.known else self.granule
        self._growing = not self.known
        self._best_rate, self._best_size = float("inf"), self.granule

    def time(self, runs: int, seconds: float) -> None:
        """Learn from a task."""
        rate = seconds / max(runs, self.granule)
        self.rate = (rate + self.rate) / 2 if self.timed else rate
        self.timed = True
        if self._growing and runs >= self.efficient:
            if rate < _WORTHWHILE * self._best_rate:
                self._best_rate, self._best_size = rate, min(runs, self._block)
                self.efficient = min(_GROWTH * runs, self._block)
            else:
                self.efficient, self._growing = self._best_size, False
