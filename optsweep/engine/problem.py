"""The function as a method sees it. Every evaluation goes through here, and is charged."""

import numpy as np
from numpy.typing import NDArray

from optsweep.arrays import Array, Mask, operand, take
from optsweep.cell import Cell
from optsweep.engine.landscape import Instances
from optsweep.engine.ledger import Ledger
from optsweep.engine.noise import Purpose


class Problem:
    """A batch of instances, evaluated at points of shape (runs, points, m).

    Each call takes `where`, which broadcasts to (runs, points, 1): the points that are not marked
    are free, and their results must not be used. A run whose budget cannot pay for a call ends
    where it stood before that step.

    Attributes:
        m: the dimension, without any coordinates that are fixed.
        low, high: the function's box, which is the unit cube if its ranges differ.
        budget: the evaluations that a run may spend, if that is limited.
        steps: the steps that a run takes at most.
    """

    def __init__(self, cell: Cell, instances: Instances, ledger: Ledger) -> None:
        self.landscape, self.instances, self.ledger = cell.landscape, instances, ledger
        self.m, (self.low, self.high) = cell.landscape.free, cell.landscape.ends
        self.budget, self.steps = cell.budget, cell.steps
        self._survivors: Mask | None = None

    def value(self, x: Array, where: Mask | None = None) -> Array:
        """Return f, with shape (runs, points, 1)."""
        return self._evaluate(x, False, where)[0]

    def gradient(self, x: Array, where: Mask | None = None) -> Array:
        """Return ∇f, with shape (runs, points, m)."""
        return self.value_and_gradient(x, where)[1]

    def value_and_gradient(self, x: Array, where: Mask | None = None) -> tuple[Array, Array]:
        """Return f and ∇f for the price of one gradient."""
        if self.landscape.finite_differences:
            return self._differences(x, where)
        values, gradients = self._evaluate(x, True, where)
        assert gradients is not None
        return values, gradients

    @property
    def spent(self) -> Array:
        """The evaluations that each run has spent, with shape (runs, 1, 1)."""
        return self.ledger.spent.sum(axis=1).reshape(-1, 1, 1)

    @property
    def best(self) -> Array:
        """The lowest point that each run has seen, (runs, 1, m). It needs `ends_at_best`."""
        return self.ledger.best_seen[1][:, None]

    def drop_points(self, lanes: NDArray[np.intp], surviving: Mask) -> None:
        """Charge these lanes only for their `surviving` points, (lanes, points), from now on."""
        if self._survivors is None:
            self._survivors = np.ones((len(self.ledger.rows), surviving.shape[1], 1), bool)
        self._survivors[lanes, :, 0] = surviving

    def keep(self, lanes: NDArray[np.intp]) -> None:
        """Go on with some of the runs."""
        self.instances = self.instances.take(lanes)
        if self._survivors is not None:
            self._survivors = take(self._survivors, lanes)

    def _evaluate(self, x: Array, gradient: bool, where: Mask | None) -> tuple[Array, Array | None]:
        if x.ndim != 3 or x.shape[::2] != (len(self.ledger.rows), self.m):
            expected = f"({len(self.ledger.rows)}, points, {self.m})"
            raise ValueError(f"points have shape (runs, points, m) = {expected}, not {x.shape}")
        if self._survivors is not None:
            where = self._survivors if where is None else where & self._survivors
        x, paid = operand(x), self.ledger.approve(x.shape[1], where)
        instances, noise = self.instances, None
        if instances.noisy:
            noise = instances.noise_at(self.spent.ravel(), Purpose.FUNCTION)
        true, noisy, values, gradients = instances.evaluate(x, gradient, paid, noise)
        self.ledger.charge(x, true, noisy, gradient, paid)
        return values, gradients

    def _differences(self, x: Array, where: Mask | None) -> tuple[Array, Array]:
        """Central differences, with the step that balances truncation against rounding."""
        values, gradients = self.value(x, where), np.empty_like(x)
        width = self.high - self.low
        for j in range(self.m):
            ahead, behind = x.copy("K"), x.copy("K")
            step = 6e-6 * np.abs(x[..., j]).clip(width / 1000, width)
            ahead[..., j] += step
            behind[..., j] -= step
            rise = self.value(ahead, where) - self.value(behind, where)
            gradients[..., j] = rise[..., 0] / (ahead[..., j] - behind[..., j])
        return values, gradients
