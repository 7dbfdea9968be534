"""The names that generated kernels use, with each operation of `optsweep.formula.graph`."""

# ruff: noqa: F401
from math import inf, nan

from optsweep.core.arrays import LANES
from optsweep.kernels.compiling import inline, kernel
from optsweep.kernels.elementary import exp, log, sincos, sincos_turns
from optsweep.kernels.lanes import (
    Reals,
    absolute,
    floor,
    fma,
    libm,
    negative,
    reals,
    rint,
    select,
    sqrt,
)
from optsweep.kernels.memory import common, fill, gather, load, new, store, within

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
