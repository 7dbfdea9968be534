import numpy as np
import pytest

from optsweep import SpecError
from optsweep.engine.replay import replay
from tests.library.cells import cell

BOWL = {"name": "rastrigin", "params": {"A": 0}, "shift": "none"}


@pytest.mark.parametrize(("method", "cold"), [("annealing", 4), ("tempering", 0.25)])
def test_each_chain_samples_the_boltzmann_distribution_of_its_temperature(method, cold):
    grid = {"hot": 4, "cold": cold, "stride": 2}
    values = replay(cell(method=method, function=BOWL, m=2, N=5, steps=4000, grid=grid), 0).values
    # By equipartition, ‖x‖² has the mean mT/2.
    np.testing.assert_allclose(values[200:].mean(axis=0), np.geomspace(cold, 4, 5), rtol=0.15)


def test_cold_above_hot_is_refused():
    with pytest.raises(SpecError, match="cold must not be above hot"):
        cell(method="annealing", m=2, grid={"hot": 1, "cold": 2})
