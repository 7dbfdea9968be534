"""Evaluate a formula's graph with NumPy: slow, but with nothing to compile."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from optsweep.core.arrays import Array
from optsweep.formula.derive import gradient
from optsweep.formula.graph import MEANING, Node, in_order


class Interpreter:
    """A formula at points of shape (points, m). `table` has a row for each of its parameters."""

    def __init__(self, root: Node, table: Iterable[Array] = ()) -> None:
        self.root = root
        self.parameters = {row: values[None] for row, values in enumerate(table)}
        self.slopes = gradient(root)
        self.order = in_order([root, *self.slopes.values()])

    @np.errstate(all="ignore")
    def __call__(self, x: Array) -> tuple[Array, Array]:
        """Return the values and the gradients."""
        m = x.shape[1]
        sources = {"x": x, "i": np.arange(1.0, m + 1)[None]} | self.parameters
        results: dict[Node, Any] = {}
        for node in self.order:
            args = [results[arg] for arg in node.args]
            match node.op:
                case "constant":
                    results[node] = node.value
                case "m":
                    results[node] = float(m)
                case "read":
                    results[node] = sources[node.value[0]][:, _columns(node, m)]
                case "reduce":
                    results[node] = getattr(np, node.value).reduce(*args, axis=1, keepdims=True)
                case op:
                    results[node] = MEANING[op](*args)
        gradients = np.zeros_like(x)
        for read, slope in self.slopes.items():
            gradients[:, _columns(read, m)] += results[slope]
        return results[self.root][:, 0], gradients


def _columns(read: Node, m: int) -> slice:
    start = read.value[1] % m
    return slice(start, start + (1 if read.trim is None else m - read.trim))
