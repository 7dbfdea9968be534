"""A function given by a formula. The catalogue and users' expressions take this same path."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from optsweep import kernels, limits
from optsweep.cell import Landscape
from optsweep.formula.graph import Node
from optsweep.formula.parse import least_dimension, parse
from optsweep.functions.base import Evaluator, Function
from optsweep.provenance import digest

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
        return digest(self.formula)

    def check(self, landscape: Landscape) -> None:
        for name, value in landscape.params.items():
            if np.min(value) < 0:
                raise ValueError(f"{name} must not be negative, or the minimum is lost")

    def evaluator(self, landscape: Landscape, seed: int) -> Evaluator:
        table = np.empty((len(self.params), landscape.m))
        for row, name in zip(table, self.params, strict=True):
            row[:] = landscape.params[name]
        graph = self.graph
        return lambda query: kernels.evaluator(graph, query.gradient)(query.x, query.shift, table)


@lru_cache(maxsize=256)
def expression(text: str, bounds: tuple[float, float]) -> Formula:
    """Make the function that a spec gives as an expression."""
    dimensions = (least_dimension(parse(text, {})), limits.DIMENSION)
    return Formula(
        name=EXPRESSION, formula=" ".join(text.split()), bounds=bounds, dimensions=dimensions
    )
