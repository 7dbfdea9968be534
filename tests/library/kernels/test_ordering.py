import numpy as np
import pytest

from optsweep import full, kernels

rng = np.random.default_rng(0)


@pytest.mark.parametrize("count", [*range(1, 20), 63, 64, 65, 1000])
def test_order_is_a_stable_sort_with_nan_last(count):
    values = rng.choice([*rng.normal(size=count), np.nan, np.inf, -np.inf], (16, count, 1))
    expected = np.where(np.isnan(values), np.inf, values).argsort(axis=1, kind="stable")
    np.testing.assert_array_equal(kernels.order(values), expected)
    np.testing.assert_array_equal(kernels.ranks(values), expected.argsort(axis=1))
    np.testing.assert_array_equal(kernels.argmin(values), expected[:, :1])
    np.testing.assert_array_equal(kernels.running_sum(expected), expected.cumsum(axis=1))


@pytest.mark.parametrize("layout", [np.array, lambda x: full(x.shape, x)])
def test_pick_and_place_are_numpys_indexing(layout):
    x, positions = rng.normal(size=(16, 7, 3)), rng.integers(7, size=(16, 4, 1))
    picked = kernels.pick(layout(x), positions + 0.9)
    np.testing.assert_array_equal(picked, np.take_along_axis(x, positions, 1))
    fused = kernels.add_scaled(kernels.Picked(layout(x), positions), 2.0, picked)
    np.testing.assert_allclose(fused, 3 * picked)
    positions[:, 1] = -1
    kernels.place(placed := layout(x), positions, 2 * picked)
    np.put_along_axis(x, positions[:, [0, 2, 3]], 2 * picked[:, [0, 2, 3]], 1)
    np.testing.assert_array_equal(placed, x)


@pytest.mark.parametrize("position", [7, np.inf, 1e300])
def test_a_position_outside_the_points_is_refused(position):
    x, positions = np.zeros((8, 7, 3)), np.full((8, 1, 1), position)
    with pytest.raises(ValueError, match="outside the points"):
        kernels.pick(x, positions)
    with pytest.raises(ValueError, match="outside the points"):
        kernels.add_scaled(kernels.Picked(x, positions), 1.0, 1.0)
    with pytest.raises(ValueError, match="outside the points"):
        kernels.place(x, positions, x[:, :1])


@pytest.mark.parametrize(("points", "m"), [(1, 1), (6, 2), (9, 5), (40, 12)])
def test_the_operations_on_matrices_are_numpys(points, m):
    x, weights = rng.normal(size=(16, points, m)), rng.uniform(size=(16, points, 1))
    C = kernels.outer_sum(weights, x)
    np.testing.assert_allclose(C, (weights * x).mT @ x, atol=1e-13)
    np.testing.assert_array_equal(C, C.mT)
    np.testing.assert_allclose(kernels.cholesky(C), np.linalg.cholesky(C), atol=1e-12)
    np.testing.assert_allclose(kernels.lower_times(C, x), x @ np.tril(C).mT, atol=1e-12)
    assert np.isnan(kernels.cholesky(-C)[:, -1, -1]).all()
