"""With no known minimum, the best value found stands for it."""

import pytest

from tests.library.sweeps import computed, runs_of, view

WELLS = {"expression": "sum(x^4 - 3*x^2 + x)", "bounds": [-3, 3], "confined": False}
#: Of one coordinate, at a root of 4x³ − 6x + 1.
MINIMUM = -3.513905038934789
SPEC = {"method": [{"name": "restart", "N": 8}, "gd"], "m": 2, "budget": 1600, "runs": 40}


@pytest.fixture(scope="module")
def unknown():
    return computed(function=WELLS, grid={"lr": 0.01}, **SPEC)


@pytest.fixture(scope="module")
def known():
    return computed(function=WELLS | {"minimum": 2 * MINIMUM}, grid={"lr": 0.01}, **SPEC)


@pytest.mark.parametrize("query", [{}, {"gap": 2.5}, {"method": "gd"}, {"within": 800}])
def test_the_figures_are_those_that_the_true_minimum_gives(unknown, known, query):
    rows = zip(*(view("cells", s, **query).items for s in (unknown, known)), strict=True)
    for found, stated in rows:
        assert found.reference == pytest.approx(2 * MINIMUM, rel=1e-14)
        assert (found.successes, found.ert_target) == (stated.successes, stated.ert_target)
        assert found.ert == pytest.approx(stated.ert, rel=0.05)
        assert found.final_gap == pytest.approx(stated.final_gap, abs=1e-9)
    assert 0 < found.successes < 40


def test_comparisons_and_distributions_work_too(unknown, known):
    ours, theirs = (view("compare", sweep).pairs[0] for sweep in (unknown, known))
    assert (ours.p_value, ours.significant) == (theirs.p_value, True)
    ours, theirs = (view("ecdf", sweep).series for sweep in (unknown, known))
    assert [one.share[-1] for one in ours] == [one.share[-1] for one in theirs]


@pytest.mark.parametrize(
    ("name", "query"),
    [
        *[(name, {}) for name in ("cells", "grid", "scaling", "ecdf", "convergence", "compare")],
        ("grid", {"metric": "final_gap"}),
    ],
)
def test_captions_give_the_value_and_who_reached_it(unknown, known, name, query):
    reached = sum(row.successes for row in view("cells", known).items)
    text = ". ".join(view(name, unknown, **query).notes)
    assert f"Best value found: -7.027810078, reached by {reached} of these 80 runs" in text
    assert "the true minimum may be lower" in text


def test_a_cell_is_judged_by_what_other_cells_found():
    methods = [{"name": "gd", "grid": {"lr": 0.01}}, "cma_es"]
    sweep = computed(function=WELLS, start={"point": 1}, **SPEC | {"method": methods})
    alone = view("grid", sweep, method="gd")
    assert alone.panels[0].values == [[0]]
    assert any("reached by 0 of these 40 runs" in note for note in alone.notes)


def test_a_value_needs_no_reference_and_a_gap_can_still_be_asked(unknown):
    sweep = computed(function=WELLS, grid={"lr": 0.01}, success={"value": -7}, **SPEC)
    (row, _), (other, _) = (view("cells", s, gap=0.1).items for s in (sweep, unknown))
    assert (row.successes, row.ert) == (other.successes, pytest.approx(other.ert, rel=0.03))
    assert view("cells", sweep).items[0].reference is None
    assert view("ecdf", sweep, targets=[-7, -4]).targets == [-4, -7]


def test_a_tiny_best_value_is_not_taken_for_zero():
    """Sandgren's gear train has its minimum at 2.7e-12, and many other designs below 1e-8."""
    teeth = [f"floor(x[{k}] + 0.5)" for k in range(4)]
    gears = {"expression": "(1/6.931 - {}*{}/({}*{}))^2".format(*teeth), "bounds": [12, 60]}
    sweep = computed(method="cma_es", function=gears, m=4, budget=1500, runs=30)
    values = runs_of(sweep, sweep.members[0]).metrics["final_value"]
    (row,) = view("cells", sweep).items
    assert row.successes == (values == values.min()).sum() < (values < 1e-8).sum()
    best = [item for item in view("solutions", sweep).items if item.value == values.min()]
    assert sum(item.runs["cma_es"] for item in best) == row.successes
