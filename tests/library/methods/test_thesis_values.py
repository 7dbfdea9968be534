"""The thesis's experiments, against values from an independent implementation."""

import numpy as np
import pytest

from optsweep.reproductions.thesis import misprinted_descent
from tests.library.cells import runs_of

CONVEX = {
    "function": {"name": "quadratic", "params": {"a": [1, 25]}},
    "start": {"point": [3, 3]},
    "N": 500,
    "steps": 150,
}
NON_CONVEX = {"function": "pavanelli", "start": {"point": [1, 1]}, "N": 500, "steps": 100}
ON_CONVEX = {"T": 0.5, "beta": 5, "lr": 0.06}
ON_NON_CONVEX = {"T": 0.8, "beta": 5, "lr": 0.0625}
EXACT_END = [0.00420374, 0.000324899]


def ends(count, method, landscape, **grid):
    return runs_of(count, method=method, grid=grid, **landscape).final_x


def assert_spread(points, mean, deviation, mean_digits=0.0, deviation_digits=0.0):
    """Allow four standard errors, and the rounding of the figures given."""
    error = points.std(axis=0) / np.sqrt(len(points))
    assert (np.abs(points.mean(axis=0) - mean) < 4 * error + mean_digits).all()
    squares = (points - points.mean(axis=0)) ** 2
    error = squares.std(axis=0) / np.sqrt(len(points)) / (2 * points.std(axis=0))
    assert (np.abs(points.std(axis=0) - deviation) < 4 * error + deviation_digits).all()


def test_gd_on_the_convex_case():
    assert ends(1, "gd", CONVEX, lr=0.03)[0] == pytest.approx([0.0311087, 0], abs=5e-8)


def test_exact_descent_on_the_convex_case():
    (end,) = ends(1, "exact_descent", CONVEX, **ON_CONVEX)
    assert [float(f"{coordinate:.6g}") for coordinate in end] == EXACT_END


def test_cbgd_on_the_convex_case():
    points = ends(400, "cbgd", CONVEX, **ON_CONVEX)
    assert_spread(points, EXACT_END, [0.008, 0.0014], 0, [5e-4, 5e-5])


def test_lbgd_on_the_convex_case():
    points = ends(128, "lbgd", CONVEX, dt=0.002, **ON_CONVEX)
    # The mean is near 0, at (0.011, 0.0003): each chain starts at w, and its mean lags behind ⟨x⟩.
    c = 5 * np.array([1, 25])
    lag = ((1 - 0.002 * (c + 2)) ** np.arange(1, 501)[:, None]).mean(axis=0)
    mean = 3 * (1 - 0.06 * (1 - lag) * c / (c + 2)) ** 150
    assert_spread(points, mean, [0.04, 0.002], 0, [5e-3, 5e-4])


def test_gd_on_the_non_convex_case():
    assert ends(1, "gd", NON_CONVEX, lr=0.05)[0] == pytest.approx([0.845245, 0.434814], abs=5e-7)


def test_the_thesis_end_of_gd_follows_from_its_misprinted_gradient():
    assert misprinted_descent()[-1] == pytest.approx([1.55248, 1.18669], abs=5e-6)


def test_exact_descent_on_the_non_convex_case():
    (end,) = ends(1, "exact_descent", NON_CONVEX, **ON_NON_CONVEX)
    assert end == pytest.approx([-0.001, 1.287], abs=0.002)


def test_cbgd_on_the_non_convex_case():
    points = ends(400, "cbgd", NON_CONVEX, **ON_NON_CONVEX)
    assert_spread(points, [0.00, 1.28], [0.013, 0.046], 0.005, 5e-4)


@pytest.mark.parametrize(
    ("warm_start", "mean", "deviation", "digits"),
    [(False, [0.44, 0.68], 0.13, 0.005), (True, [0.0, 0.9], [0.3, 0.9], 0.05)],
)
def test_lbgd_does_not_mix_on_the_non_convex_case(warm_start, mean, deviation, digits):
    points = ends(128, "lbgd", NON_CONVEX, dt=0.002, warm_start=warm_start, **ON_NON_CONVEX)
    assert_spread(points, mean, deviation, digits, digits)


@pytest.mark.parametrize(("T", "rate"), [(0.001, 0.20), (0.01, 0.26), (0.1, 1.0)])
def test_cbgd_on_the_line(T, rate):
    points = ends(4000, "cbgd", {"function": "ripple", "N": 500, "steps": 15}, T=T, beta=5, lr=1)
    # Both rates come from 4,000 runs.
    error = np.sqrt(2 * rate * (1 - rate) / 4000)
    assert np.mean(np.abs(points + 0.26) < 0.05) == pytest.approx(rate, abs=3 * error + 0.005)
