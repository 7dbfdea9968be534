"""A formula's compiled kernel."""

from collections.abc import Callable
from functools import lru_cache

from optsweep.core.arrays import Array
from optsweep.formula.generate import generate
from optsweep.formula.graph import Node
from optsweep.kernels.compiling import load_generated


@lru_cache(maxsize=512)
def evaluator(
    root: Node, with_gradient: bool
) -> Callable[[Array, Array, Array], tuple[Array, Array | None]]:
    """Return a kernel from (x, shift, table) to the values and the gradients at x − shift.

    The first two are operands, and `table` has a row of m numbers for each parameter.
    """
    return load_generated(generate(root, with_gradient)).evaluate
