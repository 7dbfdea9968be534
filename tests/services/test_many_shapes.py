"""Sweeps whose shapes are opened a few at a time."""

from contextlib import closing

import pytest

from optsweep_db.database import Database
from optsweep_db.store import Store
from tests.services.test_scheduling import Bench
from tests.truth import assert_undisturbed


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr("optsweep_services.scheduling.sweep._WAVE", 2)
    with closing(Database(f"sqlite:///{tmp_path}/test.db")) as database:
        database.take()
        yield Bench(Store(database))


def test_closed_shapes_count_in_the_totals(bench):
    bench.submit("a", m=[*range(1, 10)], runs={"max": 300, "ci_width": 0.01})
    sweep = bench.state.sweeps["a"]
    assert len(sweep.demands) == 2
    before = sweep.summary(), sweep.incomplete, pytest.approx(sweep.backlog)
    for shape in list(sweep.closed):
        sweep.open(shape)
    assert (sweep.summary(), sweep.incomplete, sweep.backlog) == before
    assert (sweep.summary()["runs_total"], sweep.incomplete) == (9 * 300, 9)


@pytest.mark.parametrize("head_start", [0, 1, 3])
def test_sweeps_share_runs_whichever_has_a_shape_open(bench, head_start):
    bench.submit("a", m=[*range(1, 10)], runs=16)
    flying = [bench.state.next_task(2) for _ in range(head_start)]
    bench.submit("b", m=[*range(12, 0, -1)], runs=24)
    for task in flying:
        bench.finish(task)
    bench.drain()
    assert bench.computed == 12 * 24
    for id in "ab":
        assert_undisturbed(bench.store, id)


def test_a_restart_goes_on_with_begun_and_unbegun_shapes(bench):
    bench.submit("a", m=[*range(1, 10)], runs=16)
    bench.finish(bench.state.next_task(2))
    bench.state.save()
    restarted = Bench(bench.store)
    restarted.admit("a")
    restarted.drain()
    assert bench.computed + restarted.computed == 9 * 16
    assert_undisturbed(bench.store, "a")
