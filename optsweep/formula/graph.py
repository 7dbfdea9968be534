"""A formula as a graph of operations, in which equal parts are one node."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

#: Raise this when the numbers that any formula gives change.
REVISION = 1

#: What each elementwise operation means. A kernel has a function of the same name for each.
MEANING: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "negative": np.negative,
    "square": np.square,
    "power": np.power,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "sin_turns": lambda a: np.sin(math.tau * (a - np.rint(a))),
    "cos_turns": lambda a: np.cos(math.tau * (a - np.rint(a))),
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "log1p": np.log1p,
    "expm1": np.expm1,
    "absolute": np.absolute,
    "sign": np.sign,
    "floor": np.floor,
    "rint": np.rint,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "less": lambda a, b: np.less(a, b) * 1.0,
    "equal": lambda a, b: np.equal(a, b) * 1.0,
    "where": np.where,
}

#: The value that a reduction by each operation starts from.
IDENTITY = {"add": 0.0, "multiply": 1.0, "minimum": math.inf, "maximum": -math.inf}


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A number, or a vector of m − `trim` numbers.

    Besides those in `MEANING`, the operations are:

    - `constant`, whose `value` is the number, and `m`;
    - `read`, whose `value` is (source, offset), the source being "x", "i" or the row of a
      parameter. A vector starts at the offset; a number is the entry there, as Python counts;
    - `reduce`, whose `value` is the operation that combines the entries.
    """

    op: str
    args: tuple["Node", ...]
    value: Any
    trim: int | None
    varies: bool  # with x

    def __add__(self, other: "Operand") -> "Node":
        return apply("add", self, other)

    def __sub__(self, other: "Operand") -> "Node":
        return apply("subtract", self, other)

    def __rsub__(self, other: float) -> "Node":
        return apply("subtract", other, self)

    def __mul__(self, other: "Operand") -> "Node":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Operand") -> "Node":
        return apply("divide", self, other)

    def __neg__(self) -> "Node":
        return apply("negative", self)

    __radd__ = __add__
    __rmul__ = __mul__

    @property
    def number(self) -> float | None:
        """The value, if this is a constant."""
        return self.value if self.op == "constant" else None


Operand = Node | float
_nodes: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def _node(op: str, args: tuple[Node, ...] = (), value: Any = None, trim: int | None = None) -> Node:
    varies = value[0] == "x" if op == "read" else any(arg.varies for arg in args)
    return _nodes.setdefault((op, args, value, trim), Node(op, args, value, trim, varies))


def constant(value: float) -> Node:
    return _node("constant", value=float(value) + 0.0)


def dimension() -> Node:
    return _node("m")


def read(source: str | int, offset: int = 0, trim: int | None = None) -> Node:
    return _node("read", value=(source, offset), trim=trim)


def reduce(op: str, vector: Node) -> Node:
    return _node("reduce", (vector,), op)


def apply(op: str, *operands: Operand) -> Node:
    """Apply an elementwise operation. Vectors among the operands have one length."""
    args = tuple(arg if isinstance(arg, Node) else constant(arg) for arg in operands)
    if all(arg.op == "constant" for arg in args):
        with np.errstate(all="ignore"):
            return constant(MEANING[op](*(arg.value for arg in args)))
    trim = next((arg.trim for arg in args if arg.trim is not None), None)
    return _cheaper(op, args) or _node(op, args, trim=trim)


def _cheaper(op: str, args: tuple[Node, ...]) -> Node | None:
    """Return a faster form of an operation that is equal to within rounding, if there is one."""
    match op, args:
        case "multiply", (a, Node(op="constant") as factor):
            return factor * a
        case "multiply", (Node(op="constant", value=1), a):
            return a
        case (("add" | "subtract"), (a, Node(op="constant", value=0))):
            return a
        case "add", (Node(op="constant", value=0), a):
            return a
        case "divide", (a, b) if a.varies and not b.varies:
            return a * apply("divide", 1, b)
        case "power", (a, Node(op="constant", value=0.5)):
            return apply("sqrt", a)
        case "power", (a, Node(op="constant", value=n)) if n.is_integer() and 0 < abs(n) <= 64:
            power = _whole_power(a, int(abs(n)))
            return power if n > 0 else apply("divide", 1, power)
        case (("sin" | "cos"), (Node(op="multiply", args=(Node(op="constant", value=c), a)),)):
            # Whole turns drop out of cos(2πx) exactly, which is quicker and right for any x.
            if (8 * c / math.pi).is_integer():
                return apply(f"{op}_turns", c / math.tau * a)
    return None


def _whole_power(base: Node, n: int) -> Node:
    if n == 1:
        return base
    even = apply("square", _whole_power(base, n // 2))
    return even * base if n % 2 else even


def in_order(roots: Iterable[Node]) -> list[Node]:
    """List the roots and all that they use, each after its arguments, the same way every time."""
    done: dict[Node, None] = {}
    stack = list(roots)[::-1]
    while stack:
        waiting = [arg for arg in reversed(stack[-1].args) if arg not in done]
        if waiting:
            stack += waiting
        else:
            done[stack.pop()] = None
    return list(done)
