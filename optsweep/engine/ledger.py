"""The one counter of evaluations, for every method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.core import limits
from optsweep.core.arrays import Array, Mask, in_lanes, take
from optsweep.core.cell import Cell
from optsweep.core.history import Entries, History, most_entries
from optsweep.engine.snapshots import Snapshots
from optsweep.kernels.accounting import LENGTH, gather_history
from optsweep.protocol.method import Algorithm
from optsweep.runs import targets_of

_BY_LANE = "spent", "best", "best_x", "_best_seen", "_best_seen_x", "_goal", "_reached", "_latest"
#: Histories first have room for a run of this many evaluations, and then for this many times more.
_FIRST_ROOM = 2**15
_MORE_ROOM = 64


class Ledger:
    """What the run in each lane of a batch has spent and found. Only `active` lanes are charged.

    Attributes:
        rows: the place of each lane's run among those that the batch began with.
        spent: (lanes, 2), function and gradient evaluations.
        asked: the points in all calls so far, whichever lanes paid for them.
        best, best_x: the lowest true value, and if asked for or needed to stop, its point.
        hits: (2, targets, rows), `spent` when each target was first reached.
        snapshots: of runs whose length is measured in evaluations, and else None.
        broke: the lanes whose budget has run out.
        arrived: the lanes that evaluated a point within the gap that stops a run.
        suspect: the lanes that met a value that is not finite, and so may have diverged.
        news: whether any lane is in one of those three.
    """

    def __init__(self, cell: Cell, method: type[Algorithm], runs: int, noisy: bool) -> None:
        lanes = len(in_lanes(np.arange(runs)))
        self.rows = np.arange(lanes)
        self.active = self.rows < runs
        self.spent = np.zeros((2, lanes)).T
        self.best, self._best_seen = np.full((2, lanes), np.inf)
        self._seen_apart = noisy and method.ends_at_best
        keep_best = method.ends_at_best or cell.stop_gap is not None
        coordinates = cell.landscape.free if keep_best else 0
        self.best_x = np.full((lanes, coordinates), np.nan, order="F")
        self._best_seen_x = self.best_x.copy("F")
        self._minimum, gaps = targets_of(cell)
        self._goals = np.append(gaps, np.nan)  # No value meets the last.
        self.hits = np.zeros((2, len(gaps), lanes), np.uint32)
        self._latest = np.zeros((lanes, LENGTH + 1), order="F")
        #: (entries, rows, 3): both counts and the value. Each run's last entry is in `_latest`.
        self._history = np.empty((0, lanes, 3))
        self._make_room(_FIRST_ROOM)
        self.snapshots = Snapshots(cell, runs) if method.whole_run else None
        self.clear_news()

        self._reached = np.zeros(lanes, np.int64)
        self._goal = np.full(lanes, gaps[0])
        self._by_row = {name: getattr(self, name) for name in _BY_LANE}
        self._used = runs
        self._budget = cell.budget or limits.EVALUATIONS
        self.prices = 1.0, cell.gradient_weight
        #: What every active lane can certainly still pay.
        self._affordable = float(self._budget)
        self.asked = 0
        self._stop_gap = -np.inf if cell.stop_gap is None else cell.stop_gap

    def approve(self, points: int, where: Mask | None, gradient: bool) -> Mask:
        """Before a call, stop the lanes that cannot pay for it, and mark the points to pay for.

        A run that is measured in evaluations pays for as many points as it can.
        """
        paid = self.active[:, None, None]
        if where is not None:
            paid = np.logical_and(paid, where, order="F")
            if paid.shape[1:] not in ((1, 1), (points, 1)):
                raise ValueError(f"where must broadcast to (runs, points, 1), not {where.shape}")
        price = self.prices[gradient]
        self._affordable -= price * points
        self.asked += points
        if self._affordable <= 0:
            cost = price * paid.sum(axis=(1, 2)) * (points // paid.shape[1])
            left = self._budget - self.priced - cost
            broke = self.active & (left <= 0 if self.snapshots else left < 0)
            if broke.any():
                paid = np.broadcast_to(paid, (len(paid), points, 1)).copy("F")
                share = (left + cost)[broke, None, None] / price if self.snapshots else 0
                paid[broke] &= paid[broke].cumsum(axis=1) <= share
                self.broke |= broke
                self.active[broke] = False
                self.news = True
            self._affordable = left.min(where=self.active, initial=self._budget)
        return paid

    @property
    def priced(self) -> Array:
        """What each lane has spent of its budget."""
        return self.spent[:, 0] + self.prices[1] * self.spent[:, 1]

    @property
    def best_seen(self) -> tuple[Array, Array]:
        """The lowest value that each run has seen, noise and all, and its point."""
        if self._seen_apart:
            return self._best_seen, self._best_seen_x
        return self.best, self.best_x

    def stops(self, value: Any) -> Any:
        """Whether a value is within the gap that stops a run."""
        return value - self._minimum <= self._stop_gap

    @property
    def result(self) -> Array:
        """Where each run ends that ends at its best: the point that stopped it, if one did."""
        return np.where(self.stops(self.best)[:, None], self.best_x, self.best_seen[1])

    def charge(self, x: Array, values: Array, seen: Array, gradient: bool, paid: Mask) -> None:
        """After the call, count it, and note its best values and the targets that they reach."""
        if self.snapshots:
            call = x, values, seen, paid, int(gradient)
            self.snapshots.take(self.rows, *call, self.spent, self.best, *self.best_seen)
        if self._seen_apart:
            seen = np.where(paid & np.isfinite(seen), seen, np.inf)[:, :, 0]
            lanes = np.flatnonzero(seen.min(axis=1, initial=np.inf) < self._best_seen)
            points = seen[lanes].argmin(axis=1) if len(lanes) else lanes
            self._best_seen[lanes] = seen[lanes, points]
            self._best_seen_x[lanes] = x[lanes, points]
        if self.asked > self._room:
            self._make_room(_MORE_ROOM * self.asked)
        news = kernels.charge(
            x,
            values,
            paid,
            int(gradient),
            self._minimum,
            self._stop_gap,
            self._goals,
            self.rows,
            self.arrived,
            self.suspect,
            self.spent,
            self.best,
            self.best_x,
            self._goal,
            self._reached,
            self.hits,
            self._latest,
            self._history,
        )
        if news:
            self.active[self.arrived] = False
            self.news = True

    def select(self, rows: NDArray[np.intp]) -> None:
        """Put the present runs aside, and go on with these."""
        self._put_aside()
        self.rows = in_lanes(rows)
        for name, by_row in self._by_row.items():
            setattr(self, name, take(by_row, self.rows))
        self._used = len(rows)
        self._affordable = 0
        self.active = np.arange(len(self.rows)) < len(rows)
        self.clear_news()

    def history(self) -> History:
        """Return that of every row."""
        self._put_aside()
        latest = self._by_row["_latest"]
        best = self._by_row["best"]
        lengths = latest[:, LENGTH].astype(np.uint32)
        counts = np.empty((2, lengths.sum()), np.uint32).T
        excess = np.empty(len(counts), "<f8")
        gather_history(latest, best, self._history, counts, excess)
        upper_halves = excess.view("<u4")[1::2].copy()
        return History.of(Entries(lengths, best, counts, upper_halves))

    def _put_aside(self) -> None:
        for name, by_row in self._by_row.items():
            by_row[self.rows[: self._used]] = getattr(self, name)[: self._used]

    def _make_room(self, evaluations: int) -> None:
        written = self._history
        self._history = np.empty((most_entries(evaluations, len(self._goals)), *written.shape[1:]))
        self._history[: len(written)] = written
        self._room = evaluations

    def clear_news(self) -> None:
        self.broke, self.arrived, self.suspect = np.zeros((3, len(self.rows)), bool)
        self.news = False
