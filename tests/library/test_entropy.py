import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import softmax

from optsweep.core.errors import OptsweepError
from optsweep.entropy import free_energy, gibbs_mean, local_energy


def ripple(x):
    return 2 * (x + 0.26) ** 2 + 0.5 * (1 - np.cos(16 * (x + 0.26)))


@pytest.mark.parametrize(("T", "beta"), [(0.5, 5), (1e-4, 1), (100, 0.01), (0.5, 1e6)])
@pytest.mark.parametrize("a", [[2.0], [1.0, 25.0]])
def test_a_quadratic_has_its_closed_form_by_name_and_as_a_callable(a, T, beta):
    w = np.array([[3.0, 3.0], [0.0, 0.0], [-40.0, 0.2]])[:, : len(a)]
    stiffness = 1 + beta * np.array(a) * T
    exact = (beta * np.array(a) * w**2 / stiffness + np.log(stiffness)).sum(axis=1) / 2
    for function in ({"name": "quadratic", "params": {"a": a}}, lambda x: x**2 @ a / 2):
        assert free_energy(function, w, T, beta, 101) == pytest.approx(exact, abs=1e-6)
        assert gibbs_mean(function, w, T, beta, 101) == pytest.approx(w / stiffness, abs=1e-6)


@pytest.mark.parametrize("T", [0.001, 0.01, 0.1])
def test_agrees_with_scipy_on_a_line(T):
    def moment(power):
        def integrand(x):
            return x**power * np.exp(-5 * ripple(x) - (x + 0.8) ** 2 / (2 * T))

        return quad(integrand, -4, 3, points=[-0.8, -0.64, -0.26], limit=200)[0]

    F = -np.log(moment(0) / np.sqrt(2 * np.pi * T))
    assert free_energy("ripple", -0.8, T, 5) == pytest.approx(F, abs=1e-6)
    assert gibbs_mean("ripple", -0.8, T, 5) == pytest.approx([moment(1) / moment(0)], abs=1e-6)
    x = np.linspace(-4, 3, 5001)
    energy = local_energy("ripple", x[:, None], -0.8, T, 5)
    assert np.trapezoid(np.exp(-energy), x) == pytest.approx(np.exp(-F))


@pytest.mark.parametrize(("T", "beta"), [(6.25, 5), (6.25, 50), (0.01, 50), (25, 0.2)])
def test_the_grid_finds_a_thin_curved_valley(T, beta):
    # In Rosenbrock's second coordinate the integrand is normal, which leaves a sum over the first.
    w, x, v = (
        np.random.default_rng(0).uniform(-5, 10, (8, 2)),
        np.linspace(-9, 9, 10**5),
        0.005 / beta,
    )
    logs = (
        -beta * (x - 1) ** 2
        - (x - w[:, :1]) ** 2 / (2 * T)
        - (x**2 - w[:, 1:]) ** 2 / (2 * (T + v))
    )
    weights = softmax(logs, axis=1)
    means = np.stack([weights @ x, (weights @ x**2 * T + w[:, 1] * v) / (T + v)], axis=1)
    assert gibbs_mean("rosenbrock", w, T, beta) == pytest.approx(means, abs=1e-5)


def test_the_mean_gives_the_slope_of_the_free_energy():
    w, h = np.array([1.0, 1.0]), 0.02
    ahead, behind = free_energy("pavanelli", [w + h * np.eye(2), w - h * np.eye(2)], 0.8, 1)
    slope = (w - gibbs_mean("pavanelli", w, 0.8, 1)) / 0.8
    assert (ahead - behind) / (2 * h) == pytest.approx(slope, abs=2e-3)


def test_a_far_well_is_found_beyond_a_ridge():
    wells = {"expression": "sum(min(x**2, (x - 3)**2 + 1))", "bounds": [-5, 5], "minimizer": 0}
    assert gibbs_mean(wells, 3, T=0.1, beta=100) == pytest.approx([3 / 21])


def test_arguments_broadcast_and_a_benchmark_is_not_shifted():
    w, T = np.array([[-1.0], [0.0], [1.0]]), np.array([[0.1], [1.0]])
    means = gibbs_mean("ackley", w, T)
    assert (means.shape, free_energy("ackley", w, T).shape) == ((2, 3, 1), (2, 3))
    assert means == pytest.approx(-means[:, ::-1], abs=1e-6)
    assert means[1, 2] == pytest.approx(gibbs_mean("ackley", 1, 1))


@pytest.mark.parametrize("nodes", [6, 10, 20, 40])
def test_an_even_number_of_nodes_does_not_lose_a_narrow_peak(nodes):
    w = np.random.default_rng(0).uniform(-3, 3, (16, 2))
    found = free_energy("rosenbrock", w, 100, 0.1, nodes=nodes)
    assert np.isfinite(found).all()
    np.testing.assert_array_equal(found, free_energy("rosenbrock", w, 100, 0.1, nodes=nodes - 1))


def test_an_integral_with_no_finite_value_is_nan():
    assert np.isnan(free_energy(lambda x: -(x[:, 0] ** 4), 0, 1, nodes=51))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("ackley", [1, 2, 3], 1), "1 or 2 coordinates, not 3"),
        (("ripple", 0, 0), "T must be finite and above 0"),
        (("ripple", 0, 1, np.nan), "beta must be finite"),
        (("riple", 0, 1), "did you mean 'ripple'"),
        (("pavanelli", 0, 1), "pavanelli has m 2"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(OptsweepError, match=cause):
        free_energy(*arguments)
