import numpy as np

from optsweep.arrays import Array
from optsweep.cell import Cell, Landscape
from optsweep.functions.thesis import quadratic
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.free_energy import FreeEnergyDescent
from optsweep.methods.quadrature import integrate
from optsweep.parameters import Count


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

    nodes = Count(
        "Nodes in each coordinate, rounded down to odd", "2001 if m < 2 else 301", least=5
    )

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        if _is_quadratic(problem.landscape):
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
        return {"closed_form": _is_quadratic(landscape)}

    @classmethod
    def check(cls, cell: Cell) -> None:
        if cell.landscape.free > 2 and not _is_quadratic(cell.landscape):
            raise ValueError(
                f"exact_descent needs m of 1 or 2, not {cell.landscape.free}, except on quadratic; "
                "cbgd and lbgd estimate the same step in any dimension"
            )


def _is_quadratic(landscape: Landscape) -> bool:
    ours = (landscape.name, landscape.version) == (quadratic.name, quadratic.version)
    return ours and not landscape.confined
