import mpmath
import numpy as np
import pytest

from tests.library.formula.evaluating import compiled

RNG = np.random.default_rng(0)
MAGNITUDES = 10 ** RNG.uniform(-320, 308, 600)
ARGUMENTS = np.concatenate(
    [RNG.uniform(-9, 9, 600), 10 ** RNG.uniform(0, 17, 600), MAGNITUDES, -MAGNITUDES]
)


def one(text, arguments):
    return compiled(text, np.reshape(arguments, (-1, 1)), with_gradient=False)[0]


def exact(function, arguments):
    with mpmath.workdps(30):
        return np.array([float(function(mpmath.mpf(float(a)))) for a in arguments])


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("sin(x[0])", mpmath.sin),
        ("cos(x[0])", mpmath.cos),
        ("sin(2*pi*x[0])", lambda a: mpmath.sinpi(2 * a)),
        ("cos(2*pi*x[0])", lambda a: mpmath.cospi(2 * a)),
    ],
)
def test_waves_are_right_from_tiny_to_huge_arguments(text, truth):
    np.testing.assert_allclose(one(text, ARGUMENTS), exact(truth, ARGUMENTS), rtol=0, atol=1e-15)
    tiny = 10 ** RNG.uniform(-300, -1, 200)
    np.testing.assert_allclose(one(text, tiny), exact(truth, tiny), rtol=1e-15)
    assert np.isnan(one(text, [np.nan, np.inf, -np.inf])).all()


def test_waves_are_exact_at_quarter_turns():
    turns = np.arange(-8, 9) / 4
    assert one("cos(2*pi*x[0])", turns).tolist() == np.rint(np.cos(2 * np.pi * turns)).tolist()
    assert one("sin(2*pi*x[0])", turns).tolist() == np.rint(np.sin(2 * np.pi * turns)).tolist()


def test_exp():
    x = np.concatenate([RNG.uniform(-750, 709.7, 1000), RNG.uniform(-1, 1, 500)])
    np.testing.assert_allclose(one("exp(x[0])", x), exact(mpmath.exp, x), rtol=5e-16, atol=5e-324)
    edges = [0, 710, 1e300, np.inf, -1e300, -np.inf, np.nan]
    np.testing.assert_equal(one("exp(x[0])", edges), [1, np.inf, np.inf, np.inf, 0, 0, np.nan])


def test_log():
    x = np.concatenate([MAGNITUDES, RNG.uniform(0.5, 2, 500), 1 + RNG.normal(0, 1e-9, 50)])
    np.testing.assert_allclose(one("log(x[0])", x), exact(mpmath.log, x), rtol=1e-15)
    edges = [1, 0, -1, np.inf, -np.inf, np.nan]
    np.testing.assert_equal(one("log(x[0])", edges), [0, -np.inf, np.nan, np.inf, np.nan, np.nan])


def test_a_huge_argument_leaves_its_neighbours_as_they_were():
    x = RNG.uniform(-9, 9, 8)
    assert (one("sin(x[0])", [1e300, *x[1:]])[1:] == one("sin(x[0])", x)[1:]).all()
