"""sin, cos, exp and log on lanes, for every argument: to 1e-15, absolute for the first two.

Each reduces its argument to a small interval and evaluates a polynomial there, with no branch on
the usual path. A lane's result never depends on the other lanes.
"""

import math

from optsweep.core.arrays import LANES
from optsweep.kernels.compiling import inline
from optsweep.kernels.lanes import (
    Reals,
    Words,
    absolute,
    fma,
    from_bits,
    lane_bits,
    libm,
    negative,
    reals,
    rint,
    select,
    to_bits,
)

# Chebyshev fits, as mpmath.chebyfit gives them, from the constant term up.
# fmt: off
#: sin(2πu) / u in u², for |u| ≤ 1/4, with a last digit moved to make it exact at 1/4
_SIN = (
    6.283185307179585, -41.34170224039826, 81.60524927557977, -76.70585968962867,
    42.05868995395094, -15.09450614073429, 3.817365633469135, -0.6925067010720717,
)
#: cos(2πu) / (1/16 − u²) in u², for |u| ≤ 1/4
_COS = (
    16.0, -59.827340834858965, 81.79285100476879, -58.623459205982584,
    25.938912913524156, -7.797432275400121, 1.6960073348462095, -0.2708479203034674,
)
#: (eʳ − 1 − r) / r², for |r| ≤ ln(2)/2
_EXP = (
    0.5000000000000001, 0.16666666666666669, 0.041666666666624136, 0.008333333333330063,
    0.001388888891720967, 0.00019841269863050506, 2.4801521302241082e-05, 2.7557268464831627e-06,
    2.7620085455018414e-07, 2.510038319586702e-08,
)
#: (2·atanh(s)/s − 2) / s² in s², for |s| ≤ 0.1716
_ATANH = (
    0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
    0.18182889433757515, 0.15331711346672997, 0.14616576421644387,
)
# fmt: on

#: Constants as a double and what that leaves.
_TURNS_PER_RADIAN = (0.15915494309189535, -9.839338337591243e-18)
_LN2 = (0.6931471805599453, 2.3190468138462996e-17)

#: Adding this rounds a number below 2⁵¹ to an integer, which the sum holds in its lowest bits.
_ROUNDER = 1.5 * 2.0**52
_ONE, _SQRT_HALF, _TWO_52 = 0x3FF << 52, 0x3FE6A09E667F3BCD, 0x433 << 52

_sin, _cos = libm("sin"), libm("cos")


@inline
def _polynomial(x: Reals, coefficients: tuple[float, ...]) -> Reals:
    """Horner's rule on the even and the odd terms at once, which halves the wait for a result."""
    last = len(coefficients) - 1
    x2, leading, trailing = x * x, reals(coefficients[last]), reals(coefficients[last - 1])
    for k in range(last - 2, -1, -1):
        leading, trailing = trailing, fma(leading, x2, coefficients[k])
    return fma(leading, x, trailing)


@inline
def sincos_near(t: Reals) -> tuple[Reals, Reals]:
    """sin and cos of 2πt, for |t| ≤ 1/2."""
    # With u = 1/4 − |t|, the cosine is sin 2πu and the sine is ±cos 2πu. The factors in front
    # carry the signs and make the zeros exact, so there are no quadrants to tell apart.
    u = 0.25 - absolute(t)
    return t * (0.5 - absolute(t)) * _polynomial(u * u, _COS), u * _polynomial(u * u, _SIN)


@inline
def sincos_turns(t: Reals) -> tuple[Reals, Reals]:
    """sin and cos of 2πt."""
    return sincos_near(t - rint(t))


@inline
def sincos(x: Reals) -> tuple[Reals, Reals]:
    whole = rint(x * _TURNS_PER_RADIAN[0])
    fraction = fma(x, _TURNS_PER_RADIAN[1], fma(x, _TURNS_PER_RADIAN[0], negative(whole)))
    sine, cosine = sincos_near(fraction)
    huge = absolute(x) > 1e12  # Beyond this, 106 bits of π are too few.
    if lane_bits(huge):
        return select(huge, _sin(x), sine), select(huge, _cos(x), cosine)
    return sine, cosine


@inline
def _exp_in_parts(x: Reals) -> tuple[Reals, Words]:
    """Return eˣ/2ᵏ, which is near 1, and words whose lowest bits are k."""
    rounded = fma(x, 1 / _LN2[0], _ROUNDER)
    back = _ROUNDER - rounded
    r = fma(back, _LN2[1], fma(back, _LN2[0], x))
    return fma(r * r, _polynomial(r, _EXP), r) + 1.0, to_bits(rounded)


@inline
def exp_of_moderate(x: Reals) -> Reals:
    """exp for |x| < 700."""
    rest, k = _exp_in_parts(x)
    return from_bits(to_bits(rest) + (k << 52))


@inline
def exp(x: Reals) -> Reals:
    if lane_bits(absolute(x) < 700.0) == 2**LANES - 1:
        return exp_of_moderate(x)
    rest, k = _exp_in_parts(select(x < -746.0, -746.0, select(x > 710.0, 710.0, x)))
    # 2ᵏ goes in as two factors, so that results overflow and underflow where they should.
    return rest * from_bits(((k >> 1) << 52) + _ONE) * from_bits(((k - (k >> 1)) << 52) + _ONE)


@inline
def log_of_normal(x: Reals) -> Reals:
    """log of a finite number that is at least 2⁻¹⁰²²."""
    shifted = to_bits(x) + (_ONE - _SQRT_HALF)
    exponent = from_bits((shifted >> 52) | _TWO_52) - (2.0**52 + 1023)  # AVX2 cannot convert.
    mantissa = from_bits((shifted & (2**52 - 1)) + _SQRT_HALF)  # In [√½, √2).
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2 = s * s
    return fma(exponent, _LN2[0], s * fma(s2, _polynomial(s2, _ATANH), 2.0))


@inline
def log(x: Reals) -> Reals:
    if lane_bits((x > 2.0**-1022) & (x < math.inf)) == 2**LANES - 1:
        return log_of_normal(x)
    tiny = x < 2.0**-1022
    result = log_of_normal(select(tiny, x * 2.0**54, x)) - select(tiny, 54 * _LN2[0], 0.0)
    unusual = select(x == 0.0, -math.inf, select(x < 0.0, math.nan, x))
    return select((x > 0.0) & (x < math.inf), result, unusual)
