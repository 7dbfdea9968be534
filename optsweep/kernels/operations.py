"""The names that a formula's kernel uses: each operation of `optsweep.formula.graph`, on lanes."""

from optsweep.kernels import elementary, lanes
from optsweep.kernels.compiling import inline
from optsweep.kernels.lanes import Reals, libm, select

absolute, negative, sqrt = lanes.absolute, lanes.negative, lanes.sqrt
floor, rint = lanes.floor, lanes.rint
exp, log = elementary.exp, elementary.log
sincos, sincos_turns = elementary.sincos, elementary.sincos_turns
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
