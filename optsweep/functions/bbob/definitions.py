"""BBOB's functions, as in Hansen, Finck, Ros and Auger (2009), less each instance's minimum."""

import numpy as np
from numpy.typing import ArrayLike

from optsweep.functions.bbob.draws import Draws
from optsweep.functions.bbob.maps import (
    Map,
    add,
    asymmetric,
    chain,
    diagonal,
    formula,
    larger,
    linear,
    lowest_bowl,
    one_sided,
    oscillate,
    power,
    sawtooth,
    steps,
    weierstrass,
)

_VALLEY = "(100*((x[:-1] + 1)^2 - x[1:] - 1)^2 + x[:-1]^2)"
_PAIRS = "(x[:-1]^2 + x[1:]^2)"
_PENALTIES = {4: 100, 7: 1, 17: 10, 18: 10, 21: 1, 22: 1, 23: 1, 24: 1e4}


def compose(d: Draws) -> Map:
    """Return the function, with its penalty for leaving the box if it has one."""
    weight = 10 / d.m if d.number == 16 else _PENALTIES.get(d.number)
    if weight is None:
        return chain(*_maps(d))
    return add(chain(*_maps(d)), formula("sum(w*max(abs(x) - 5, 0)^2)", d.m, w=weight))


def _maps(d: Draws) -> list[Map]:
    m = d.m
    i = d.i
    best = d.optimum
    first = d.i == 0
    centred = diagonal(1.0, best)
    rastrigin = formula("sum(x^2 + 10*(1 - cos(2*pi*x)))", m)

    def squares(weights: ArrayLike) -> Map:
        return formula("sum(w*x^2)", m, w=weights)

    match d.number:
        case 1:
            return [centred, squares(1)]
        case 2:
            return [centred, oscillate(), squares(1e6**i)]
        case 3:
            return [centred, oscillate(), asymmetric(0.2 * i), diagonal(10 ** (i / 2)), rastrigin]
        case 4:
            uneven = one_sided(1 - np.arange(m) % 2, 10)
            return [centred, oscillate(), uneven, diagonal(10 ** (i / 2)), rastrigin]
        case 5:
            return [diagonal(-np.sign(best) * 10**i, best), formula("sum(max(x, 0))", m)]
        case 6:
            sector = one_sided(best, 100)
            return [linear(d.skew(10), best), sector, squares(1), oscillate(), power(0.9)]
        case 7:
            plateaus = chain(steps(), linear(d.R), squares(0.1 * 100**i))
            rise = formula("1e-5*abs(x[0])", m)
            return [linear(d.scaling(10) @ d.Q, best), larger(rise, plateaus)]
        case 8:
            return [diagonal(d.stretch, best), formula(f"sum{_VALLEY}", m)]
        case 9:
            return [linear(d.stretch * d.Q, best), formula(f"sum{_VALLEY}", m)]
        case 10:
            return [linear(d.R, best), oscillate(), squares(1e6**i)]
        case 11:
            return [linear(d.R, best), oscillate(), squares(1e6**first)]
        case 12:
            return [linear(d.R, best), asymmetric(0.5 * i), linear(d.R), squares(1e6**~first)]
        case 13:
            return [linear(d.skew(10), best), formula("x[0]^2 + 100*norm(x[1:])", m)]
        case 14:
            return [linear(d.R, best), power(1 + 2 * i), squares(1), power(0.5)]
        case 15:
            warped = oscillate(), asymmetric(0.2 * i)
            return [linear(d.R, best), *warped, linear(d.skew(10)), rastrigin]
        case 16:
            cubed = formula("10*mean(x)^3", m)
            return [linear(d.R, best), oscillate(), linear(d.skew(0.01)), weierstrass(), cubed]
        case 17 | 18:
            skewed = linear(d.scaling(10 if d.number == 17 else 1000) @ d.Q)
            waves = f"where({_PAIRS} > 0, sin(50*exp(0.1*log({_PAIRS}))), 0)"
            schaffer = formula(f"mean(sqrt(sqrt{_PAIRS})*(1 + {waves}^2))^2", m)
            return [linear(d.R, best), asymmetric(0.5 * i), skewed, schaffer]
        case 19:
            griewank = formula(f"10*mean({_VALLEY}/4000 + 1 - cos{_VALLEY})", m)
            return [linear(d.stretch * d.Q, best), griewank]
        case 20:
            matrices = 200 * d.scaling(10) @ (np.eye(m) + np.eye(m, k=-1) / 4) * np.sign(best)
            z = "(x + 420.96874637)"
            waves = f"mean(418.9828872724339 - {z}*sin(sqrt(abs{z})))"
            return [
                linear(matrices, best),
                formula(f"({waves} + sum(max(abs{z} - 500, 0)^2))/100", m),
            ]
        case 21 | 22:
            return _gallagher(d, 101 if d.number == 21 else 21)
        case 23:
            katsuura = formula("10/m^2*(exp(10/m^1.2*sum(log(1 + i*x))) - 1)", m)
            return [linear(d.skew(100), best), sawtooth(), katsuura]
        case _:
            s = 1 - 1 / (2 * (m + 20) ** 0.5 - 8.2)
            apart = 2.5 + (5.25 / s) ** 0.5
            funnels = formula("min(sum(x^2), m + sum(s*(x + apart)^2))", m, s=s, apart=apart)
            ripples = chain(linear(d.skew(100)), formula("10*sum(1 - cos(2*pi*x))", m))
            return [diagonal(2 * np.sign(best), best), add(funnels, ripples)]


def _gallagher(d: Draws, count: int) -> list[Map]:
    """The highest peak at a point is that with the least negative logarithm, which is a bowl."""
    conditions = 1000 ** (d.uniform(count - 1).argsort().mT / (count - 2))
    conditions = np.insert(conditions, 0, 1000**0.5 if count == 101 else 1000, axis=1)
    weights = conditions ** (d.uniform(d.m, 1000 * np.arange(count)).argsort() / (d.m - 1) - 0.5)
    heights = np.append(10, np.linspace(1.1, 9.1, count - 1))
    centres = (d.peaks(count) - d.optimum) @ d.Q.mT
    bowls = lowest_bowl(centres, weights / (2 * d.m), -np.log(heights / 10))
    return [linear(d.Q, d.optimum), bowls, formula("10 - 10*exp(-x[0])", 1), oscillate(), power(2)]
