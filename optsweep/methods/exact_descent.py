from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optsweep import kernels
from optsweep.arrays import Array
from optsweep.cell import Cell, Landscape
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.free_energy import FreeEnergyDescent
from optsweep.methods.weights import weigh
from optsweep.parameters import Count

#: Where the integrand is below e^−DEPTH of its peak, it is left out.
DEPTH = 16.0
#: An integrand that this many grids do not enclose is taken to have no integral.
_GRIDS = 24


class ExactDescent(FreeEnergyDescent):
    """Descend the free energy along its exact gradient, as a reference for the sampling methods.

    ⟨x⟩ = ∫ x N(x; w, T·I) e^(−βf(x)) dx / ∫ N(x; w, T·I) e^(−βf(x)) dx
    w ← w + lr·(⟨x⟩ − w)

    On `quadratic`, ⟨x⟩ᵢ = wᵢ/(1 + βaᵢT), for the price of one gradient. On other functions it is a
    quadrature, so m is at most 2, and every node is charged as an evaluation.
    """

    name = "exact_descent"
    uses_N = False
    uses_gradient = False
    step_cost = points_held = "1 if closed_form else nodes**min(m, 2)"
    setup_cost = "0 if closed_form else 3 * nodes**min(m, 2)"  # The grid has to be found first.

    nodes = Count("Nodes of the quadrature in each coordinate", "2001 if m < 2 else 301", least=5)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        if problem.landscape.name == "quadratic":
            return self.approach(state, self._closed_form(state.x, problem))
        minimum = problem.landscape.minimum
        found = integrate(problem.value, state.x, self.T, self.beta, self.nodes, minimum)
        return self.approach(state, found.mean).replace(ess=found.ess)

    def _closed_form(self, w: Array, problem: Problem) -> Array:
        """⟨x⟩ = w − βT(I + βTH)⁻¹∇f(w), which holds under any shift and rotation."""
        gain = 1 / (1 / (self.beta * self.T) + np.asarray(problem.landscape.params["a"]))
        gradient, axes = problem.gradient(w), problem.instances.rotations
        return w - (axes.undo(gain * axes.apply(gradient)) if axes else gain * gradient)

    @classmethod
    def facts(cls, landscape: Landscape) -> dict[str, float]:
        return {"closed_form": landscape.name == "quadratic"}

    @classmethod
    def check(cls, cell: Cell) -> None:
        if cell.landscape.m > 2 and cell.landscape.name != "quadratic":
            raise ValueError(
                f"exact_descent needs m of 1 or 2, not {cell.landscape.m}, except on quadratic; "
                "cbgd and lbgd estimate the same step in any dimension"
            )


class Integral(NamedTuple):
    """F, ⟨x⟩, and the effective number of nodes behind them."""

    free_energy: Array
    mean: Array
    ess: Array


def integrate(
    f: Callable[[Array, NDArray[np.bool_]], Array],
    w: Array,
    T: Array,
    beta: Array,
    nodes: int,
    minimum: float | None,
) -> Integral:
    """Integrate N(x; w, T·I) e^(−βf(x)) for each run, on an even grid that moves to fit it.

    `f` takes points, and marks for the runs whose values are needed.
    """
    runs, _, m = w.shape
    unit = np.indices([nodes] * m).reshape(m, -1).T / (nodes - 1)
    pending = np.ones((runs, 1, 1), bool)
    # Beyond this reach not even the minimum of f could make up for the distance from w.
    gain = 0 if minimum is None else beta * np.fmax(f(w, pending) - minimum, 0)
    reach = np.sqrt(2 * T * (gain + DEPTH + 2))
    low, width = w - reach, np.zeros_like(w) + 2 * reach

    result = Integral(*(np.full_like(like, np.nan) for like in (T, w, T)))
    for _ in range(_GRIDS):
        x = kernels.add_scaled(low, width, unit)
        closeness = kernels.add_scaled(0.0, -0.5 / T, kernels.squared_distance(x, w))
        logs = kernels.add_scaled(closeness, -beta, f(x, pending))
        weights, ess = weigh(logs)
        peak = np.fmax.reduce(logs, axis=1, keepdims=True)
        start, end = _extent(logs > peak - DEPTH, nodes, m)

        fits = ((start >= 0) & (end <= 1) & (end - start >= 0.5)).all(axis=2, keepdims=True)
        volume = (width / (nodes - 1) / np.sqrt(2 * np.pi * T)).prod(axis=2, keepdims=True)
        energy = np.log(weights.max(axis=1, keepdims=True) / volume) - peak
        found = energy, kernels.weighted_sum(weights, x), ess
        for part, value in zip(result, found, strict=True):
            np.copyto(part, value, where=pending & fits)
        pending = pending & ~fits & np.isfinite(peak)
        if not pending.any():
            break
        low, width = low + start * width, (end - start) * width
    return result


def _extent(marked: NDArray[np.bool_], nodes: int, m: int) -> tuple[Array, Array]:
    """Where the next grid starts and ends in each coordinate, this one spanning 0 to 1.

    That is one node beyond the marked ones, or a whole grid further if they touch the edge.
    """
    grid = marked.reshape(len(marked), nodes, -1)
    lines = np.stack([grid.any(axis=2), grid.any(axis=1)] if m == 2 else [grid[..., 0]], axis=2)
    first, last = (side.argmax(axis=1, keepdims=True) for side in (lines, lines[:, ::-1]))
    start = np.where(first == 0, -1, (first - 1) / (nodes - 1))
    return start, np.where(last == 0, 2, (nodes - last) / (nodes - 1))
