"""Which code a sweep's cells may be computed with."""

from functools import cached_property

from optsweep.catalogue import PluginError, Source, registry
from optsweep.core.cell import Cell
from optsweep_db.store import Store
from optsweep_services.planning import Planner


class SweepCode:
    """That stored with the sweep if it is trusted, or else the server's in the same version."""

    def __init__(self, store: Store, planner: Planner, sweep: str) -> None:
        self._store, self._planner, self._sweep = store, planner, sweep

    def __call__(self, cell: Cell) -> tuple[Source, ...]:
        if not cell.uses_plugins:
            return ()
        if lacking := [key for key in registry.needs(cell) if key not in self._trusted]:
            for kind, name, _ in self._untrusted.intersection(lacking).difference(self._loaded):
                raise PluginError(
                    f"the {kind} {name} is code from an imported file, and so is not run. Read it "
                    f"with `optsweep code {self._sweep}`; to allow it, import the file again with "
                    "`optsweep import --trust` on the server's machine"
                )
        return registry.sources_for(
            cell, self._loaded | self._trusted if lacking else self._trusted
        )

    @cached_property
    def _trusted(self) -> registry.Sources:
        return self._store.code(self._sweep, only_trusted=True)

    @cached_property
    def _untrusted(self) -> set[registry.Key]:
        return set(self._store.code(self._sweep))

    @cached_property
    def _loaded(self) -> registry.Sources:
        return self._planner.listing().sources
