"""Hold a process to the code and the data that a cell's id names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from optsweep.catalogue import data, registry
from optsweep.catalogue.source import PluginError, Source
from optsweep.core.box import Box
from optsweep.core.cell import Cell, Landscape

#: How many points of the box's sample identify a function.
PROBES = 4
#: Probes keep 12 digits. Another kind of CPU may round a long computation quite differently.
_SAME, _SAME_ELSEWHERE = 1e-10, 1e-5

#: The probes of each landscape as a fresh import gives them here, where those are not the cell's.
_local: dict[str, list[float]] = {}


def alike(values: ArrayLike, others: ArrayLike, tolerance: float = _SAME) -> bool:
    return np.allclose(values, others, rtol=tolerance, atol=0, equal_nan=True)


@contextmanager
def faithful_to(cell: Cell, sources: Sequence[Source]) -> Iterator[None]:
    """Load a cell's plug-ins, and raise a `PluginError` unless their data is right throughout."""
    if cell.uses_plugins:
        registry.install(sources)
    # This process may have read an earlier state of the data, or of a module.
    if not registry.has(cell) or _difference(cell, _SAME):
        registry.forget()
        registry.install(sources)
        _local.pop(cell.landscape.identity, None)
        _insist(_difference(cell, _SAME_ELSEWHERE))
        _local[cell.landscape.identity] = _probed(cell.landscape)
    try:
        yield
    finally:  # A file that is being rewritten may well make the code raise.
        _insist(_difference(cell, _SAME))


def _insist(difference: str | None) -> None:
    if difference:
        raise PluginError(
            f"{difference}. If its data was edited, submit the spec again; otherwise give every "
            "machine the same data, and seed whatever the plug-in draws at random when loaded"
        )


def _difference(cell: Cell, tolerance: float) -> str | None:
    landscape = cell.landscape
    stated = [value for value in landscape.probes if value is not None]
    try:
        probed = _probed(landscape)
    except Exception:  # As on a file that is half written.
        if changed := _changed_file(cell):
            return changed
        raise
    if changed := _changed_file(cell):
        return changed
    if not alike(probed, _local.get(landscape.identity, stated), tolerance):
        return f"the function {landscape.name} does not give the values that it gave at submission"
    return None


def _changed_file(cell: Cell) -> str | None:
    landscape = cell.landscape
    for kind, name, part in ("method", cell.method, cell), ("function", landscape.name, landscape):
        modules = registry.modules_of(kind, name, part.version) if part.data else ()
        if path := data.first_difference(modules, part.data):
            return f"{path}, which {name}'s plug-in reads, is not as it was at submission"
    return None


def _probed(landscape: Landscape) -> list[float]:
    """The function's values now, at the probes that had one."""
    if not (known := [k for k, value in enumerate(landscape.probes) if value is not None]):
        return []
    function = registry.find("function", landscape.name, landscape.version)
    with np.errstate(all="ignore"):
        return function.values(landscape, Box(landscape).sample()[known]).tolist()
