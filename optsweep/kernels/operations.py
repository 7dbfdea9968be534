"""The names that a formula's kernel uses: each operation of `optsweep.formula.graph`, on lanes."""

from optsweep.arrays import LANES
from optsweep.kernels.compiling import inline, kernel
from optsweep.kernels.elementary import exp, log, sincos, sincos_turns
from optsweep.kernels.lanes import (
    Reals,
    absolute,
    floor,
    libm,
    load,
    negative,
    reals,
    rint,
    select,
    sqrt,
    store,
)

__all__ = [
    *("LANES", "kernel", "load", "reals", "select", "store"),
    *("absolute", "floor", "maximum", "minimum", "negative", "power", "rint", "sign", "sqrt"),
    *("exp", "expm1", "log", "log1p", "sincos", "sincos_turns"),
    *("acos", "asin", "atan", "cosh", "sinh", "tanh"),
]

asin, acos, atan = map(libm, ("asin", "acos", "atan"))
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
