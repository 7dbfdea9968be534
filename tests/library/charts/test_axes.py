import numpy as np
import pytest
from matplotlib.figure import Figure

from optsweep import OptsweepError
from optsweep.views import views
from tests.library.sweeps import computed, view

SPEC = {"method": ["peds", {"name": "sa_peds", "label": "_$x^$"}], "function": "ripple"}


@pytest.fixture(scope="module")
def sweep():
    return computed(**SPEC, N=[2, 8, 32], steps=60, runs=12)


def drawn(answer, count=1):
    axes = answer.plot(ax=Figure().subplots(1, count, squeeze=False)).ravel()
    axes[0].figure.draw_without_rendering()
    return axes


def test_the_artists_hold_the_numbers(sweep):
    grid = view("grid", sweep, x="N", y="method")
    (ax,) = drawn(grid)
    np.testing.assert_array_equal(ax.images[0].get_array(), grid.panels[0].values)
    assert [label.get_text() for label in ax.get_yticklabels()] == grid.panels[0].y
    (ax,) = drawn(view("curves", sweep, x="N"))
    lines = [line.get_xydata().T.tolist() for line in ax.lines]
    assert lines == [[[2, 8, 32], row] for row in grid.panels[0].values]
    assert (ax.get_xscale(), len(ax.get_legend().texts)) == ("log", 2)


@pytest.mark.parametrize("name", [name for name, each in views().items() if each.drawn])
def test_every_chart_draws(sweep, name):
    one = "{cell}" in views()[name].route
    if name in ("importance", "pairs"):
        sweep = computed(**SPEC, N=[2, 8], grid={"optimizer": ["sgd", "adam"]}, steps=9, runs=8)
    query = {"rate": 0.5, "gap": 0.5} if name == "thresholds" else {}
    if name == "thresholds":
        sweep = computed(**SPEC | {"method": "restart"}, N=[1, 8, 512], steps=1, runs=40)
    answer = view(name, sweep.cell(sweep.members[0].id) if one else sweep, **query)
    first = drawn(answer, 4)[0]
    assert first.has_data()
    assert first.get_xlabel()
    assert one or all((np.diff(line.get_xdata()) >= 0).all() for line in first.lines)


def test_too_few_axes_are_explained(sweep):
    with pytest.raises(OptsweepError, match="3 panels"):
        drawn(view("ecdf", sweep))
