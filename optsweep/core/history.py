"""How the best value of each run fell as it spent its evaluations.

A history is thinned. Of the improvements that come within a factor `THINNING` of each other's cost,
only the last is kept. So each entry is a point that the run really passed, and the cost at which it
first reached any value is overstated by less than 3%.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import Array, Mask

THINNING = 1.029

Counts = NDArray[np.uint32]


def most_entries(evaluations: float, targets: int) -> int:
    """Either count may grow enough for an entry, and reaching one of the `targets` ends one."""
    singly = 1 / (THINNING - 1)
    growths = singly + 2 + math.log(max(evaluations / singly, 1), THINNING)
    return 2 * math.ceil(growths) + targets


class Entries(NamedTuple):
    """The entries of some runs, end to end.

    Attributes:
        lengths: (runs,). A run that met no finite value has none.
        base: (runs,), the best value that each run reached in the end.
        counts: (entries, 2), the function and gradient evaluations spent.
        excess: (entries,), how far the best value then lay above the base. Each is the upper half
            of a double, and so is rounded down to six digits.
    """

    lengths: Counts
    base: Array
    counts: Counts
    excess: NDArray[np.uint32]

    @property
    def values(self) -> Array:
        doubles = self.excess.astype(np.uint64) << np.uint64(32)
        return self.base.repeat(self.lengths) + doubles.view(np.float64)

    @property
    def ends(self) -> NDArray[np.int64]:
        return self.lengths.cumsum(dtype=np.int64)

    def marked_in_each(self, marked: Mask) -> NDArray[np.int64]:
        """Return how many of each run's entries are marked."""
        return np.diff(np.flatnonzero(marked).searchsorted(self.ends), prepend=0)

    def only(self, marked: Mask) -> "Entries":
        lengths = self.marked_in_each(marked).astype(np.uint32)
        return Entries(lengths, self.base, self.counts[marked], self.excess[marked])

    def first_hits(self, reaching: Mask) -> Counts:
        """Return (runs, 2): the counts of each run's first entry that is `reaching`, or zeros."""
        later = self.marked_in_each(reaching)
        hits = np.zeros((len(self.lengths), 2), np.uint32)
        hits[later > 0] = self.counts[(self.ends - later)[later > 0]]
        return hits

    def last_values(self) -> Array:
        """Infinite for a run that has no entry."""
        last = np.full(len(self.lengths), np.inf)
        last[self.lengths > 0] = self.values[self.ends[self.lengths > 0] - 1]
        return last


class History:
    """The `entries` of some runs. Few questions need them, so they are got at their first use."""

    def __init__(self, get: Callable[[], Entries]) -> None:
        self._get = get

    @classmethod
    def of(cls, entries: Entries) -> "History":
        return cls(partial(Entries, *entries))

    @classmethod
    def blank(cls, runs: int) -> "History":
        """Return that of runs that met no finite value."""
        none = np.empty((0, 2), np.uint32)
        return cls.of(Entries(np.zeros(runs, np.uint32), np.full(runs, np.inf), none, none[:, 0]))

    @cached_property
    def entries(self) -> Entries:
        return self._get()

    @cached_property
    def _edges(self) -> NDArray[np.int64]:
        return np.append(0, self.entries.ends)

    def part(self, rows: slice) -> "History":
        return History(partial(self._part, rows))

    def _part(self, rows: slice) -> Entries:
        lengths, base, counts, excess = self.entries
        first, stop, step = rows.indices(len(lengths))
        own: slice | Mask = slice(self._edges[first], self._edges[stop])
        if step != 1:
            chosen = np.zeros(len(lengths), bool)
            chosen[rows] = True
            own = chosen.repeat(lengths)
        return Entries(lengths[rows], base[rows], counts[own], excess[own])

    @staticmethod
    def joined(parts: Sequence["History"]) -> "History":
        return History(partial(_joined, parts))


def _joined(parts: Sequence[History]) -> Entries:
    arrays = zip(*(part.entries for part in parts), strict=True)
    return Entries._make(map(np.concatenate, arrays))
