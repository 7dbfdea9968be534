from typing import Any

import numpy as np

from optsweep import kernels
from optsweep.arrays import Array
from optsweep.cell import Cell, Value
from optsweep.methods.base import Noise, Problem, State
from optsweep.methods.descent import Descent
from optsweep.parameters import Number, Parameter
from optsweep.spec.values import shown, whole


class Projector(Parameter[Any]):
    """`mean`, a number of equal groups to average within, or a matrix Ω with Ω² = Ω."""

    kind = "projector"

    def read(self, value: Any) -> Value:
        if isinstance(value, list):
            if not value or any(len(row) != len(value) for row in value):
                raise ValueError("the matrix must be square")
            omega = np.array(value)
            if not np.allclose(omega @ omega, omega, rtol=0, atol=1e-9):
                raise ValueError("the matrix is not a projector: Ω² must equal Ω to within 1e-9")
            return value
        if str(value).lower() == "mean":
            return "mean"
        if str(value).isalpha() or whole(value) < 1:
            raise ValueError(f"expected mean, a number of groups or a matrix, not {shown(value)}")
        return "mean" if whole(value) == 1 else whole(value)


class Peds(Descent):
    """PEDS: N particles follow their projected gradient and are drawn together.

    αₜ = alpha + t·alpha_growth
    X ← opt(ΩG + αₜ(I − Ω)X), where row k of G is ∇f(Xₖ)

    With `sgd`, the particles draw together only while 0 < lr·αₜ < 2.
    From Caravelli et al., Projective embedding of dynamical systems (2023), as C. Chen's slides
    give it.
    """

    name = "peds"
    population = True

    alpha = Number("Attraction between the particles at the start", 0, least=0)
    alpha_growth = Number(
        "What the attraction gains each step", "min(100 / steps, 1) / (lr * steps)", least=0
    )
    projector = Projector("Ω: mean, a number of equal groups, or an N×N matrix", "mean")

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        alpha = self.alpha + state.t * self.alpha_growth
        gradients = problem.gradient(state.x)
        shared = kernels.add_scaled(self.project(gradients), -alpha, self.project(state.x))
        return self.descend(state, shared, decay=alpha)  # ΩG − αΩX + αX

    def project(self, x: Array) -> Array:
        if self.projector == "mean":
            return kernels.mean(x)
        if isinstance(self.projector, int):
            return kernels.group_means(x, self.projector)
        return kernels.mix(self.projector, x)

    def schedule_ended(self, state: State, move: float) -> np.ndarray:
        # A growing attraction has no last step, but it has done its work once the particles meet.
        spread = kernels.squared_distance(state.x, self.project(state.x)).max(axis=1, keepdims=True)
        return (self.alpha_growth == 0) | (spread < move**2)

    @classmethod
    def check(cls, cell: Cell) -> None:
        match cell.params["projector"]:
            case int(groups) if (cell.N or 1) % groups:
                raise ValueError(f"{cell.N} particles do not form {groups} equal groups")
            case list(rows) if len(rows) != cell.N:
                raise ValueError(f"the projector has {len(rows)} rows, but N is {cell.N}")
