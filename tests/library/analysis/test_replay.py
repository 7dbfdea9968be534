import dataclasses

import numpy as np
import pytest

from optsweep.codec import StoredRuns
from optsweep.core.errors import OptsweepError
from tests.library.sweeps import computed, runs_of, view


def second_run(**spec):
    sweep = computed(
        **{"method": "peds", "function": "ackley", "N": 4, "steps": 30, "runs": 3} | spec
    )
    return sweep, runs_of(sweep, sweep.members[0]).part(slice(2, 3), 2)


def replay(sweep, stored):
    def load(positions):
        read = lambda cells, *_: [StoredRuns(*cells, stored, "", "")]  # noqa: E731
        return dataclasses.replace(sweep.load(positions), read=read)

    return view("replay", dataclasses.replace(sweep, load=load).cell(sweep.members[0].id, 2))


def test_a_replay_is_exact_and_passes_through_the_stored_checkpoints():
    sweep, stored = second_run(m=3, record={"points": 4})
    again = replay(sweep, stored)
    assert (again.exact, again.difference, np.shape(again.x)) == (True, 0, (31, 4, 3))
    for step, _, _, value, *_ in stored.trajectory[0]:
        assert min(again.values[int(step)]) == value


def test_a_replay_says_by_how_much_it_differs():
    sweep, stored = second_run(m=2)
    again = replay(sweep, dataclasses.replace(stored, final_x=stored.final_x + 1e-6))
    assert (again.exact, again.differs_in) == (False, ["final_x"])
    assert again.difference == pytest.approx(1e-6)


@pytest.mark.parametrize(("field", "size"), [("steps", 10**6), ("cpu_seconds", 60)])
def test_a_long_run_is_refused_before_it_is_computed(field, size):
    sweep, stored = second_run(m=2)
    stored.metrics[field] = size
    with pytest.raises(OptsweepError, match="limits"):
        replay(sweep, stored)


def test_the_surface_is_the_runs_own_instance():
    sweep, stored = second_run(m=3, function="rastrigin")
    again = replay(sweep, stored)
    surface = again.surface
    x, y = np.meshgrid(
        surface.x - np.array(surface.minimizer[0]), surface.y - np.array(surface.minimizer[1])
    )
    expected = 20 + x**2 + y**2 - 10 * np.cos(2 * np.pi * x) - 10 * np.cos(2 * np.pi * y)
    assert np.array(surface.values) == pytest.approx(expected)
    nearest = np.linalg.norm(np.array(again.x[-1]) - surface.minimizer, axis=1).min()
    assert nearest == pytest.approx(stored.metrics["nearest_distance"][0])


@pytest.mark.parametrize("m", [1, 2])
def test_a_diverged_run_replays_and_draws(m, tmp_path):
    sweep, stored = second_run(m=m, function="styblinski_tang", grid={"lr": 10, "optimizer": "sgd"})
    assert stored.metrics["diverged"][0]
    again = replay(sweep, stored)
    assert again.exact
    assert np.ptp(again.surface.x) < 50
    moves = again.plot().datasets["moves"]
    assert 1e3 < max(abs(move[axis] or 0) for move in moves for axis in "xy") < 1e7
    again.save(tmp_path / "run.svg")
    assert "minimizer" in (tmp_path / "run.svg").read_text()


@pytest.mark.parametrize("stop", [{}, {"budget": 4 * 700 + 1}, {"stop": {"gap": 15}}])
def test_a_thinned_replay_is_part_of_the_whole_and_has_its_ends(stop):
    sweep, _ = second_run(m=2, steps=1000, **stop)
    run = sweep.cell(sweep.members[0].id, 2)
    whole, thin = view("replay", run), view("replay", run, frames=50, points=3)
    assert thin.exact
    assert (thin.steps[0], thin.steps[-1]) == (0, whole.steps[-1])
    assert min(len(whole.steps), 25) <= len(thin.steps) <= 50
    assert thin.x == [whole.x[step][:3] for step in thin.steps]
