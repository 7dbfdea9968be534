"""Evaluate a formula through its compiled kernel."""

from functools import lru_cache
from typing import Any

from optsweep.arrays import LANES, Array, empty, packed, unpacked
from optsweep.formula.generate import generate
from optsweep.formula.graph import Node
from optsweep.kernels.compiling import load_generated


@lru_cache(maxsize=512)
def _compiled(root: Node, with_gradient: bool) -> Any:
    return load_generated(generate(root, with_gradient))


def evaluate(
    root: Node, x: Array, shift: Array, table: Array, with_gradient: bool
) -> tuple[Array, Array | None]:
    """Return the values at x − shift, and the gradients. `table` has a row for each parameter."""
    module, (runs, points, m) = _compiled(root, with_gradient), x.shape
    values = empty(points, 1, runs)
    gradients = empty(points, m, runs) if with_gradient else values
    scratch = empty(module.SCRATCH, m, LANES)
    module.evaluate(values, gradients, packed(x, runs), packed(shift, runs), table, scratch)
    return unpacked(values), unpacked(gradients) if with_gradient else None
