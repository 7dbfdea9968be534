"""sin, cos, exp and log on lanes, to within a few units in the last place for every argument.

Each reduces its argument to a small interval and evaluates a polynomial there, with no branch on
the usual path. A lane's result never depends on the other lanes.
"""

import math
from collections.abc import Callable
from decimal import Decimal

from numpy.polynomial import Chebyshev, Polynomial

from optsweep.kernels.compiling import inline
from optsweep.kernels.lanes import (
    Reals,
    Words,
    absolute,
    any_lane,
    fma,
    from_bits,
    libm,
    reals,
    rint,
    select,
    to_bits,
)


def _economized(term: Callable[[int], float], count: int, *domain: float) -> tuple[float, ...]:
    """Shorten a Taylor series to the `count` coefficients that fit it best on an interval."""
    series = Polynomial([term(k) for k in range(count + 6)]).convert(domain, Chebyshev)
    excess = series - series.truncate(count)
    corrections = excess.convert(kind=Polynomial).coef
    return tuple(term(k) - float(corrections[k]) for k in range(count))


def _two_parts(digits: str) -> tuple[float, ...]:
    """Split a constant into a double and what that leaves."""
    return float(digits), float(Decimal(digits) - Decimal(float(digits)))


_SIN = _economized(lambda k: -((-1) ** k) / math.factorial(2 * k + 3), 6, 0, 0.62)
_COS = _economized(lambda k: -((-1) ** k) / math.factorial(2 * k + 2), 7, 0, 0.62)
_EXP = _economized(lambda k: 1 / math.factorial(k + 2), 10, -0.35, 0.35)
_ATANH = _economized(lambda k: 2 / (2 * k + 3), 7, 0, 0.0295)
_HALF_PI = _two_parts("1.5707963267948966192313216916397514420985846996876")
_LN2 = _two_parts("0.69314718055994530941723212145817656807550013436026")

#: Adding this rounds a number below 2⁵¹ to an integer, which the sum holds in its lowest bits.
_ROUNDER = 1.5 * 2.0**52
_ONE, _SQRT_HALF, _TWO_52 = 0x3FF << 52, 0x3FE6A09E667F3BCD, 0x433 << 52

_sin, _cos = libm("sin"), libm("cos")


@inline
def _polynomial(x: Reals, coefficients: tuple[float, ...]) -> Reals:
    """Horner's rule on the even and the odd terms at once, which halves the wait for each result."""
    last = len(coefficients) - 1
    x2, leading, trailing = x * x, reals(coefficients[last]), reals(coefficients[last - 1])
    for k in range(last - 2, -1, -1):
        leading, trailing = trailing, fma(leading, x2, coefficients[k])
    return fma(leading, x, trailing)


@inline
def _sincos_in_quadrant(r: Reals, quadrant: Words) -> tuple[Reals, Reals]:
    """sin and cos of r + quadrant·π/2, for |r| ≤ π/4."""
    r2 = r * r
    s, c = fma(r * r2, _polynomial(r2, _SIN), r), fma(r2, _polynomial(r2, _COS), 1.0)
    odd, half = quadrant << 63, quadrant >> 1 << 63
    sine, cosine = select(odd < 0, c, s), select(odd < 0, s, c)
    return from_bits(to_bits(sine) ^ half), from_bits(to_bits(cosine) ^ half ^ odd)


@inline
def sincos_turns(turns: Reals) -> tuple[Reals, Reals]:
    """sin and cos of 2π·turns."""
    fraction = turns - rint(turns)
    quarters = fma(fraction, 4.0, _ROUNDER)
    rest = fma(quarters - _ROUNDER, -0.25, fraction)
    return _sincos_in_quadrant(rest * math.tau, to_bits(quarters))


@inline
def sincos(x: Reals) -> tuple[Reals, Reals]:
    quarters = fma(x, 2 / math.pi, _ROUNDER)
    back = _ROUNDER - quarters
    rest = fma(back, _HALF_PI[1], fma(back, _HALF_PI[0], x))
    sine, cosine = _sincos_in_quadrant(rest, to_bits(quarters))
    huge = absolute(x) > 1e12  # Beyond this, 106 bits of π are too few.
    if any_lane(huge):
        return select(huge, _sin(x), sine), select(huge, _cos(x), cosine)
    return sine, cosine


@inline
def exp(x: Reals) -> Reals:
    x = select(x < -746.0, -746.0, select(x > 710.0, 710.0, x))
    rounded = fma(x, 1 / _LN2[0], _ROUNDER)
    back = _ROUNDER - rounded
    r = fma(back, _LN2[1], fma(back, _LN2[0], x))
    # 2ᵏ goes in as two factors, so that results overflow and underflow where they should.
    k = to_bits(rounded)
    first, second = from_bits(((k >> 1) << 52) + _ONE), from_bits(((k - (k >> 1)) << 52) + _ONE)
    return (fma(r * r, _polynomial(r, _EXP), r) + 1.0) * first * second


@inline
def to_real(small: Words) -> Reals:
    """Convert integers below 2⁵², for which AVX2 has no instruction."""
    return from_bits(small | _TWO_52) - 2.0**52


@inline
def log_of_normal(x: Reals) -> Reals:
    """log of a finite number that is at least 2⁻¹⁰²²."""
    shifted = to_bits(x) + (_ONE - _SQRT_HALF)
    exponent = to_real(shifted >> 52) - 1023.0
    mantissa = from_bits((shifted & (2**52 - 1)) + _SQRT_HALF)  # In [√½, √2).
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2 = s * s
    return fma(exponent, _LN2[0], s * fma(s2, _polynomial(s2, _ATANH), 2.0))


@inline
def log(x: Reals) -> Reals:
    tiny = x < 2.0**-1022
    result = log_of_normal(select(tiny, x * 2.0**54, x)) - select(tiny, 54 * _LN2[0], 0.0)
    unusual = select(x == 0.0, -math.inf, select(x < 0.0, math.nan, x))
    return select((x > 0.0) & (x < math.inf), result, unusual)
