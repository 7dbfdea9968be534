"""The problem that methods are given. Every evaluation goes through here, and is charged."""

from typing import NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from optsweep.core.arrays import Array, Mask, operand
from optsweep.core.cell import Cell
from optsweep.engine.caller import SoleCaller, refusal
from optsweep.engine.defaults import units_of
from optsweep.engine.instances import Instances
from optsweep.engine.ledger import Ledger
from optsweep.protocol.noise import Purpose
from optsweep.protocol.problem import Problem


class CountedProblem(Problem):
    def __init__(self, cell: Cell, instances: Instances, ledger: Ledger) -> None:
        self.landscape = cell.landscape
        self.instances = instances
        self.ledger = ledger
        self.m = cell.landscape.free
        self.low, self.high = cell.landscape.ends
        self.budget = cell.budget
        self.steps = cell.steps
        self.minimum = cell.landscape.minimum
        self.confined = cell.landscape.confined
        self.start = instances.box.inward(cell.start.low), instances.box.inward(cell.start.high)
        self.gradient_cost = cell.landscape.gradient_cost * cell.gradient_weight
        self._eigenvalues = instances.function.hessian_in(cell.landscape)
        self.quadratic = self._eigenvalues is not None
        self._by_row = instances
        self._engine = cell.engine
        self._survivors: Mask | None = None
        self.caller = SoleCaller()

    def __deepcopy__(self, memo: object) -> Self:
        """Libraries copy what they are given, and the calls of a copy must be charged too."""
        return self

    def __reduce__(self) -> NoReturn:
        raise refusal("cannot be sent to another process")

    def value(self, x: Array, where: Mask | None = None) -> Array:
        return self._evaluate(x, False, where)[0]

    def value_and_gradient(self, x: Array, where: Mask | None = None) -> tuple[Array, Array]:
        if self.landscape.finite_differences:
            return self._differences(x, where)
        values, gradients = self._evaluate(x, True, where)
        assert gradients is not None
        return values, gradients

    @property
    def spent(self) -> Array:
        return self.ledger.priced.reshape(-1, 1, 1)

    @property
    def best(self) -> Array:
        return self.ledger.best_seen[1][:, None]

    @property
    def resolution(self) -> Array:
        """That is 12 digits of the best value, or of the spread, which is 1 in the catalogue."""
        best = self.ledger.best_seen[0][:, None, None]
        spread = self.landscape.spread
        if not spread:
            return np.full(best.shape, 1e-12)
        return 1e-12 * np.minimum(abs(best), spread)

    @property
    def gradient_unit(self) -> float:
        if self._engine < 3:  # Such runs were made without units, and are only ever replayed.
            return 1.0
        units = units_of(self.landscape)
        return units["f_unit"] / units["x_unit"]

    def penalty(self, overshoot: Array) -> Array:
        return self.instances.stiffness * np.square(overshoot).sum(axis=-1, keepdims=True)

    def solve_hessian(self, shift: Array, v: Array) -> Array:
        gain = 1 / (shift + np.asarray(self._eigenvalues))
        axes = self.instances.rotations
        return axes.undo(gain * axes.apply(v)) if axes else gain * v

    def drop_points(self, lanes: NDArray[np.intp], surviving: Mask) -> None:
        """Charge these lanes only for their `surviving` points, (lanes, points), from now on."""
        if self._survivors is None:
            self._survivors = np.ones((len(self._by_row.runs), surviving.shape[1], 1), bool)
        self._survivors[self.ledger.rows[lanes], :, 0] = surviving

    def select(self, rows: NDArray[np.intp]) -> None:
        """Go on with these of the runs that the batch began with."""
        self.ledger.select(rows)
        self.instances = self._by_row.take(self.ledger.rows)

    def _evaluate(self, x: Array, gradient: bool, where: Mask | None) -> tuple[Array, Array | None]:
        self.caller.check()
        if x.ndim != 3 or x.shape[::2] != (len(self.ledger.rows), self.m):
            expected = f"({len(self.ledger.rows)}, points, {self.m})"
            raise ValueError(f"points have shape (runs, points, m) = {expected}, not {x.shape}")
        if self._survivors is not None:
            where = self._survivors[self.ledger.rows] & (True if where is None else where)
        x = operand(x)
        paid = self.ledger.approve(x.shape[1], where, gradient)
        instances = self.instances
        noise = None
        if instances.noisy:
            noise = instances.noise_at(self.ledger.spent.sum(axis=1), Purpose.FUNCTION)
        true, noisy, values, gradients = instances.evaluate(x, gradient, paid, noise)
        self.ledger.charge(x, true, noisy, gradient, paid)
        return values, gradients

    def _differences(self, x: Array, where: Mask | None) -> tuple[Array, Array]:
        """Central differences, with the step that balances truncation against rounding."""
        values = self.value(x, where)
        gradients = np.empty_like(x)
        width = self.high - self.low
        for j in range(self.m):
            ahead, behind = x.copy("K"), x.copy("K")
            step = 6e-6 * np.abs(x[..., j]).clip(width / 1000, width)
            ahead[..., j] += step
            behind[..., j] -= step
            rise = self.value(ahead, where) - self.value(behind, where)
            gradients[..., j] = rise[..., 0] / (ahead[..., j] - behind[..., j])
        return values, gradients
