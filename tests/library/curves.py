"""Success rates with known crossings, and the search for a threshold on coin flips from them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from optsweep.planning.questions.threshold import THRESHOLD_SPEND
from optsweep.spec.tune_and_threshold import Threshold
from optsweep.statistics.crossing import Rates
from optsweep.steering.probing import candidates, wanted


class Curve(NamedTuple):
    """The `rate` at a value as a multiple of a scale, which is drawn anew for each search."""

    rate: Callable[[float], float]
    whole: bool = True
    level: float = 0.9


CURVES = {
    "independent restarts": Curve(lambda x: 1 - math.exp(-x)),
    "logistic in the logarithm": Curve(lambda x: expit(3 * math.log(x))),
    "shallow": Curve(lambda x: expit(2 + 0.8 * math.log(x))),
    "a step": Curve(lambda x: float(x > 1), whole=False),
    "a kink": Curve(lambda x: min(x, 1) ** 2 * 0.99, whole=False),
    "a ceiling at 95%": Curve(lambda x: 0.95 * (1 - math.exp(-x))),
    "falling": Curve(lambda x: math.exp(-(x**2) / 5)),
    "falling through 50%": Curve(lambda x: 1 / (1 + x**2), whole=False, level=0.5),
}


def search(rate, rule, whole, seed, most=2000, shared=False):
    """Return the counts that a search ends with. Cells may have `shared` luck, as real ones do."""
    rng, values, counts, luck = np.random.default_rng(seed), candidates(rule, whole), {}, {}
    while True:
        rates = Rates([(value, *count) for value, count in counts.items()], rule.rate)
        more = wanted(values, rates, rule, whole, most)
        spent = sum(({value: runs for value, (runs, _) in counts.items()} | more).values())
        if not more or spent > THRESHOLD_SPEND * most:
            return rates
        for value, runs in more.items():
            draws = luck.setdefault(0 if shared else value, rng.random(most))
            counts[value] = runs, (draws[:runs] < rate(value)).sum()


def simulated(curve, seed):
    """Return whether the interval holds the truth, whether it is narrow enough, and the runs."""
    scale = 10 ** np.random.default_rng([seed, 1]).uniform(0.7, 2.5)
    rule = Threshold(axis="N", to=4096, rate=curve.level, **{"from": 1})
    truth = brentq(lambda x: curve.rate(x / scale) - curve.level, 1, 4096)
    rates = search(lambda x: curve.rate(x / scale), rule, curve.whole, seed, shared=seed % 2)
    found = rates.crossing(rule.precision, curve.whole)
    held = (found.low or -math.inf) <= truth <= (
        found.high or math.inf
    ) and "reached" not in found.status
    return held, found.status == "found", rates.runs.sum()
