"""Find the data of a plug-in's method, some of which it may read only once it runs."""

from contextlib import suppress

from optsweep.catalogue import data, registry
from optsweep.core.cell import Cell, Data, Job, Landscape, ResolvedStart
from optsweep.functions.thesis import quadratic


class Trials:
    """Tries a method once in each dimension and with each of its options."""

    def __init__(self) -> None:
        self._found: dict[tuple[object, ...], Data] = {}

    def data_of(self, cell: Cell) -> Data:
        options = [value for value in cell.params.values() if isinstance(value, str | bool)]
        if (key := (cell.method, cell.landscape.free, *options)) not in self._found:
            _try(cell)
            self._found[key] = data.read_by(
                registry.modules_of("method", cell.method, cell.version)
            )
        return self._found[key]


def _try(cell: Cell) -> None:
    """Take one step on a bowl: the cell's own function may be expensive."""
    from optsweep.engine.run import run

    (low, high), m = cell.landscape.ends, cell.landscape.free
    named = {key: getattr(quadratic, key) for key in ("name", "version", "params")}
    bowl, start = Landscape(**named, m=m, bounds=(low, high)), ResolvedStart(low=low, high=high)
    short = cell.replace(steps=1, checkpoints=2, coordinates=0, stop_gap=None)
    with suppress(Exception, SystemExit):  # The sweep reports it, if it meets the same.
        run([Job(short.replace(landscape=bowl, start=start), 0, 1)])
