"""A function given by a formula. The catalogue and users' expressions take this same path."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from optsweep import kernels
from optsweep.core import limits
from optsweep.core.arrays import Array
from optsweep.core.cell import Landscape
from optsweep.formula.graph import REVISION, Node
from optsweep.formula.interpret import Interpreter
from optsweep.formula.parse import least_dimension, parse
from optsweep.protocol.function import Evaluator, Function

#: The name of a function that a spec gives as an expression.
EXPRESSION = "expression"


@dataclass(frozen=True, kw_only=True)
class Formula(Function):
    """A function whose value and gradient are compiled from one formula over `x`.

    Its parameters are weights, and never negative.
    """

    formula: str

    @cached_property
    def graph(self) -> Node:
        vectors = {name: isinstance(default, list) for name, default in self.params.items()}
        return parse(self.formula, vectors)

    @cached_property
    def version(self) -> str:
        return f"{self.revision}.{REVISION}"

    def check(self, landscape: Landscape) -> None:
        for name, value in landscape.params.items():
            if np.min(value) < 0:
                raise ValueError(f"{name} must not be negative, or the minimum is lost")

    def evaluator(self, landscape: Landscape, seed: int) -> Evaluator:
        graph = self.graph
        table = self._table(landscape)
        return lambda call: kernels.evaluator(graph, call.gradient)(call.x, call.shift, table)

    def values(self, landscape: Landscape, x: Array) -> Array:
        return Interpreter(self.graph, self._table(landscape))(x)[0]

    def gradients(self, landscape: Landscape, x: Array) -> Array:
        return Interpreter(self.graph, self._table(landscape))(x)[1]

    def _table(self, landscape: Landscape) -> Array:
        table = np.empty((len(self.params), landscape.m))
        for row, (name, default) in zip(table, self.params.items(), strict=True):
            row[:] = landscape.params.get(name, default)
        return table


@lru_cache(maxsize=256)
def expression(text: str) -> Formula:
    """Make the function that a spec gives as an expression. Its bounds are the spec's."""
    return Formula(
        name=EXPRESSION,
        formula=" ".join(text.split()),
        bounds=(0, 1),
        confined=True,
        dimensions=(least_dimension(parse(text, {})), limits.DIMENSION),
    )
