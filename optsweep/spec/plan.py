"""Expand a spec into its cells."""

from dataclasses import dataclass

from optsweep.cell import Cell, Value
from optsweep.spec.model import Spec


@dataclass(frozen=True)
class Entry:
    """A cell's place in one sweep.

    `axes` holds the labels `method` and `function`, `m`, and of `N`, `steps` and the method's
    parameters those that apply and that the spec set. Defaults are left out, since they follow
    from the rest.
    """

    cell: Cell
    axes: dict[str, Value]


@dataclass(frozen=True)
class Plan:
    """A resolved spec and its cells. Entries with different labels may hold the same cell."""

    spec: Spec
    entries: list[Entry]
