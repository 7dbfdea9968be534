"""The test that `importance` rests on keeps its level, and finds what is planted."""

import numpy as np
import pytest

from optsweep.statistics import effects
from optsweep.statistics.effects import Losses, effect_p_value
from tests.library.sweeps import held, invented, view


def p_value(settings, losses):
    """`losses` has those of each setting's runs."""
    counts = list(map(len, losses))
    setting = np.repeat(np.arange(len(counts)), counts)
    run = np.concatenate([np.arange(count) for count in counts])
    each_run = Losses(setting, np.zeros_like(setting), run, np.concatenate(losses).astype(float))
    return effect_p_value(settings, [True] * settings.shape[1], each_run)


NOISES = {
    "rare successes": lambda rng: rng.random((30, 2)) < 0.05,
    "heavy tails": lambda rng: rng.lognormal(0, 3, (30, 2)),
    "shared instances": lambda rng: rng.normal(size=4) + 0.1 * rng.normal(size=(30, 4)),
    "unequal counts": lambda rng: [rng.random(1 + k) < 0.1 for k in range(30)],
}


@pytest.mark.parametrize("noise", NOISES)
def test_noise_gives_small_p_values_no_more_often_than_they_say(noise, monkeypatch):
    monkeypatch.setattr(effects, "_ARRANGEMENTS", 20)
    monkeypatch.setattr(effects, "_MOST_RUNS", 200)
    rng = np.random.default_rng(0)
    found = [p_value(rng.random((30, 1)), NOISES[noise](rng)) for _ in range(200)]
    assert np.mean(np.array(found) <= 0.05) <= 0.085


def test_two_successes_of_one_setting_are_no_effect():
    """With 30 settings of two runs, that happens by chance once in 30 times."""
    losses = np.zeros((30, 2))
    losses[11] = -1
    assert p_value(np.random.default_rng(0).random((30, 2)), losses) > 1 / 60


def test_an_effect_of_two_parameters_together_is_found():
    rng = np.random.default_rng(0)
    settings = rng.random((200, 5))
    rates = np.where((settings[:, 1] > 0.5) == (settings[:, 3] > 0.5), 0.9, 0.1)
    assert p_value(settings, rng.random((200, 1)) < rates[:, None]) <= 0.005


@pytest.mark.parametrize("metric", ["success_rate", "final_gap"])
def test_importance_needs_no_known_optimum(metric):
    def make(entry):
        value = 7.0 if entry.cell.params["lr"] == 0.1 else 9.0
        return invented([0] * 16, final_value=value, best_value=value, lowest_value=value)

    spec = {"method": "sa_peds", "function": {"expression": "sum(x^2) + 7", "bounds": [-1, 1]}}
    spec |= {"m": 2, "steps": 5, "grid": {"lr": [0.01, 0.1, 1], "sigma": [1, 2]}}
    answer = view("pairs", held(spec, make), metric=metric)
    chief, other = answer.items
    assert (chief.parameter, chief.near_low, chief.near_high) == ("lr", 0.1, 0.1)
    assert chief.importance > 0.8 > 0.05 > other.importance
    assert max(answer.tried[0].outcomes) == pytest.approx(1 if metric == "success_rate" else 2)
    assert any("may be lower" in note for note in answer.notes)
    assert answer.plot().to_dict()
