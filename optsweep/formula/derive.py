"""The gradient of a formula, by reverse accumulation on its graph.

The gradient's graph is at most a few times the size of the formula's, and shares its nodes.
At a kink the slope is finite: 0 for `sqrt` and `abs` at 0, and that of one side elsewhere.
"""

import math
from collections.abc import Callable
from functools import partial

from optsweep.formula.graph import Node, Operand, apply, constant, dimension, in_order, reduce

where = partial(apply, "where")
equal = partial(apply, "equal")
less = partial(apply, "less")
square = partial(apply, "square")


def _slope_of_base(g: Node, a: Node, b: Node) -> Node:
    return where(equal(a, 0) * less(b, 1), 0, g * b * apply("power", a, b - 1))


#: For y = op(a, …) and g = ∂f/∂y, each argument's share of ∂f. g is multiplied by constants
#: first because it is often one number where the argument is a vector.
_RULES: dict[str, Callable[..., tuple[Operand, ...]]] = {
    "add": lambda g, y, a, b: (g, g),
    "subtract": lambda g, y, a, b: (g, -g),
    "multiply": lambda g, y, a, b: (g * b, g * a),
    "divide": lambda g, y, a, b: (g / b, -(g / b) * y),
    "negative": lambda g, y, a: (-g,),
    "square": lambda g, y, a: (2 * g * a,),
    "power": lambda g, y, a, b: (
        _slope_of_base(g, a, b),
        where(equal(a, 0), 0, g * y * apply("log", a)),
    ),
    "sqrt": lambda g, y, a: (where(equal(y, 0), 0, 0.5 * g / y),),
    "exp": lambda g, y, a: (g * y,),
    "log": lambda g, y, a: (g / a,),
    "sin": lambda g, y, a: (g * apply("cos", a),),
    "cos": lambda g, y, a: (-g * apply("sin", a),),
    "sin_turns": lambda g, y, a: (math.tau * g * apply("cos_turns", a),),
    "cos_turns": lambda g, y, a: (-math.tau * g * apply("sin_turns", a),),
    "tan": lambda g, y, a: (g * (1 + square(y)),),
    "asin": lambda g, y, a: (where(equal(square(a), 1), 0, g / apply("sqrt", 1 - square(a))),),
    "acos": lambda g, y, a: (where(equal(square(a), 1), 0, -g / apply("sqrt", 1 - square(a))),),
    "atan": lambda g, y, a: (g / (1 + square(a)),),
    "sinh": lambda g, y, a: (g * apply("cosh", a),),
    "cosh": lambda g, y, a: (g * apply("sinh", a),),
    "tanh": lambda g, y, a: (g * (1 - square(y)),),
    "log1p": lambda g, y, a: (g / (1 + a),),
    "expm1": lambda g, y, a: (g * (1 + y),),
    "absolute": lambda g, y, a: (g * apply("sign", a),),
    "minimum": lambda g, y, a, b: (where(less(b, a), 0, g), where(less(b, a), g, 0)),
    "maximum": lambda g, y, a, b: (where(less(a, b), 0, g), where(less(a, b), g, 0)),
    "where": lambda g, y, test, a, b: (0, where(test, g, 0), where(test, 0, g)),
    **dict.fromkeys(["sign", "floor", "rint"], lambda g, y, a: (0,)),
    **dict.fromkeys(["less", "equal"], lambda g, y, a, b: (0, 0)),
}


def gradient(root: Node) -> dict[Node, Node]:
    """Map each read of x to the slope of `root` along it. Their sum, in place, is the gradient."""
    slopes = {root: constant(1)}
    branches = {arg for node in in_order([root]) if node.op == "where" for arg in node.args[1:]}
    optional = set(in_order(branches))
    for node in reversed(in_order([root])):
        if node not in slopes or not node.args:
            continue
        g = slopes.pop(node)
        if node.op == "reduce":
            shares: tuple[Operand, ...] = (_share_of_entries(g, node),)
        else:
            shares = _RULES[node.op](g, node, *node.args)
        for arg, share in zip(node.args, shares, strict=True):
            if not (arg.varies and isinstance(share, Node)):
                continue
            if node in optional:  # On a branch not taken, g is 0 and its factor may be NaN.
                share = where(equal(g, 0), 0, share)
            if arg.trim is None and node.trim is not None:
                share = _total(share, node.trim)
            slopes[arg] = slopes[arg] + share if arg in slopes else share
    return slopes


def _total(share: Node, trim: int) -> Node:
    """The share of a number that met every entry of a vector."""
    return share * (dimension() - trim) if share.trim is None else reduce("add", share)


def _share_of_entries(g: Node, reduction: Node) -> Node:
    (vector,) = reduction.args
    if reduction.value == "add":
        return g
    if reduction.value == "multiply":
        # The product of the other entries, without dividing by a zero among them.
        zero = equal(vector, 0)
        zeros = reduce("add", zero)
        rest = g * reduce("multiply", vector + zero)
        return where(zero, rest * equal(zeros, 1), rest * equal(zeros, 0) / vector)
    extreme = equal(vector, reduction)
    return g / reduce("add", extreme) * extreme
