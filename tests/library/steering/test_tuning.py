"""Tuning and importance on planted truths."""

import math

import numpy as np
import pytest

from optsweep.planning.plan import plan
from optsweep.spec.model import Spec
from tests.library.sweeps import held, invented, searched, view

BASE = {"method": "sa_peds", "function": "rastrigin", "m": 2, "steps": 5}
RANGES = {"lr": {"log": [1e-3, 10]}, "sigma": {"linear": [0, 4]}, "shrink": {"log": [1e-4, 1]}}
OPTIMIZERS = {"optimizer": ["sgd", "momentum", "adam"]}


def planted(params):
    """Only `lr`, at about 0.1, and the optimizer matter."""
    return math.exp(-(math.log10(params["lr"] / 0.1) ** 2)) * (
        0.3 + 0.65 * (params["optimizer"] == "adam")
    )


def coins(rate, runs=None):
    def make(entry):
        rng = np.random.default_rng(int(entry.cell.id, 16))
        return invented(rng.random(runs or entry.runs) < rate(entry.cell.params))

    return make


def test_the_planted_best_is_found_within_the_runs():
    tuned, _ = searched(BASE | {"tune": {"over": RANGES | OPTIMIZERS, "runs": 600}}, coins(planted))
    assert planted(tuned.entries[0].cell.params) > 0.8
    trials = [trial for trial in tuned.trials if trial.round]
    assert 550 < sum(trial.runs for trial in trials) <= 600
    assert tuned.entries[0].cell.seed == 0 not in {trial.cell.seed for trial in trials}


def test_the_gap_guides_a_search_in_which_every_run_fails():
    def make(entry):
        return invented([False] * entry.runs, final_value=2 - planted(entry.cell.params))

    tuned, _ = searched(BASE | {"tune": {"over": RANGES | OPTIMIZERS, "runs": 300}}, make)
    assert planted(tuned.entries[0].cell.params) > 0.9


def test_on_pure_noise_a_winners_rate_is_not_inflated():
    fresh, raced = [], []
    for seed in range(30):
        spec = BASE | {"seed": seed, "tune": {"over": RANGES, "runs": 100}}
        tuned, known = searched(spec, coins(lambda _: 0.5))
        (winner,) = tuned.entries
        assert winner.cell.id not in known
        own = [t for t in tuned.trials if t.round and t.setting == winner.setting][-1]
        raced.append(known[own.cell.id].success.mean())
        fresh.append((coins(lambda _: 0.5, 50)(winner).metrics["final_value"] == 0).mean())
    assert np.mean(raced) > 0.56
    assert np.mean(fresh) == pytest.approx(0.5, abs=0.035)


@pytest.mark.parametrize("across", [[], ["function"], ["function", "m"]])
def test_the_winners_spec_has_the_same_cells(across):
    spec = {"method": ["sa_peds", {"name": "cbo", "tune": False}, "lshade"], "m": [2, 3]}
    spec |= {"function": ["ackley", "levy"], "budget": 200, "tune": {"runs": 32, "across": across}}
    tuned, _ = searched(spec, coins(lambda _: 0.5))
    fixed = plan(Spec.check(tuned.winners()))
    assert sorted(e.cell.id for e in fixed.entries) == sorted(e.cell.id for e in tuned.entries)
    settings = {repr(e.setting) for e in tuned.entries if e.cell.method == "sa_peds"}
    assert len(settings) <= 4 // 2 ** len(across)


def importance(rate, runs, **spec):
    sweep = held(BASE | spec | {"runs": runs}, coins(rate, runs), batch=1000)
    return {row.parameter: row for row in view("importance", sweep, metric="success_rate").items}


@pytest.mark.parametrize("runs", [1, 16])
def test_the_parameters_that_matter_are_found_and_the_others_ignored(runs):
    rows = importance(planted, runs, grid=RANGES | OPTIMIZERS, sample=256 if runs == 1 else 64)
    assert min(rows[name].importance for name in ("lr", "optimizer")) > 0.25
    assert max(rows[name].importance for name in ("sigma", "shrink")) < 0.08
    assert rows["optimizer"].near_options == ["adam"]
    assert 0.02 < rows["lr"].near_low < 0.1 < rows["lr"].near_high < 0.5
    assert rows["sigma"].near_high - rows["sigma"].near_low > 2.5


def test_a_small_grid_shows_an_effect_and_noise_shows_none():
    grid = {"lr": [0.1, 1], "sigma": [1, 2], "optimizer": "adam"}
    rows = importance(planted, 400, grid=grid)
    assert rows["lr"].importance > 0.8 > 0.05 > rows["sigma"].importance
    assert (rows["lr"].near_low, rows["lr"].near_high) == (0.1, 0.1)
    for spec in {"grid": grid}, {"grid": RANGES, "sample": 128}:
        assert not any(row.importance for row in importance(lambda _: 0.5, 8, **spec).values())
