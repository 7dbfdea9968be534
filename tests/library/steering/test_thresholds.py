"""The search for a crossing, on rates that are known."""

import math

import numpy as np
import pytest

from optsweep.spec.tune_and_threshold import Threshold
from optsweep.statistics.crossing import power_law
from tests.library.curves import CURVES, search, simulated

RULE = Threshold(axis="N", to=4096, **{"from": 1})


@pytest.mark.slow
def test_intervals_hold_the_truth():
    held = [simulated(curve, seed)[0] for curve in CURVES.values() for seed in range(16)]
    assert np.mean(held) >= 0.93


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        (lambda x: float(x >= 3), ("found", 3, 2, 3, True)),
        (lambda x: float(x <= 3), ("found", 3, 3, 4, False)),
        (lambda x: float(3 <= x < 500), ("not monotone", 3, 2, 3, True)),
        (lambda x: 0.5, ("never reached", None, None, None, None)),
        (lambda x: 1, ("always reached", None, None, None, None)),
    ],
)
def test_what_is_said_of_a_curve(rate, expected):
    assert search(rate, RULE, True, 0).crossing(0.1, True) == expected


def test_a_peak_between_the_scanned_values_is_found():
    found = search(lambda x: math.exp(-(math.log(x / 40) ** 4)), RULE, True, 0).crossing(0.1, True)
    assert found.status == "not monotone"
    assert found.low < 40 * math.exp(-((-math.log(0.9)) ** 0.25)) < found.high


@pytest.mark.parametrize("edge", [-3.3, 0.021, 7.7])
def test_a_range_may_hold_zero(edge):
    rule = Threshold(axis="x", to=10, precision=0.01, **{"from": -10})
    found = search(lambda x: float(x > edge), rule, False, 0).crossing(0.01, False)
    assert found.low <= edge <= found.high <= found.low + 0.021 * abs(edge)


def test_a_power_law_holds_its_exponent():
    rng, xs = np.random.default_rng(0), 2.0 ** np.arange(1, 6)
    samples = 3 * xs**1.5 * np.exp(0.05 * rng.normal(size=(300, 5)))
    laws = [power_law(xs, values, values / 1.1, values * 1.1) for values in samples]
    assert np.mean([law.low <= 1.5 <= law.high for law in laws]) >= 0.94
    assert np.median([law[:2] for law in laws], axis=0) == pytest.approx([3, 1.5], rel=0.02)
    assert np.median([law.high - law.low for law in laws]) < 0.2
