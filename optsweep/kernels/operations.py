"""The names that a formula's kernel uses: each operation of `optsweep.formula.graph`, on lanes."""

from optsweep.kernels.compiling import inline
from optsweep.kernels.lanes import (
    Reals,
    libm,
    select,
)

__all__ = [
    *("LANES", "kernel", "load", "reals", "select", "store"),
    *("absolute", "floor", "maximum", "minimum", "negative", "power", "rint", "sign", "sqrt"),
    *("exp", "expm1", "log", "log1p", "sincos", "sincos_turns"),
    *("acos", "asin", "atan", "cosh", "sinh", "tan", "tanh"),
]

tan, asin, acos, atan = map(libm, ("tan", "asin", "acos", "atan"))
sinh, cosh, tanh = map(libm, ("sinh", "cosh", "tanh"))
log1p, expm1, power = libm("log1p"), libm("expm1"), libm("pow", 2)


@inline
def sign(a: Reals) -> Reals:
    return select(a > 0.0, 1.0, select(a < 0.0, -1.0, a))


@inline
def minimum(a: Reals, b: Reals) -> Reals:
    return select((a < b) | (a != a), a, b)


@inline
def maximum(a: Reals, b: Reals) -> Reals:
    return select((a > b) | (a != a), a, b)
