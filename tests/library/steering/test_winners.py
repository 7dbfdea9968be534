"""Which setting wins a tuning: never one that raised, and the defaults unless they are beaten."""

from functools import partial

import numpy as np
import pytest

from optsweep import SpecError
from optsweep.planning.plan import place_all, plan
from optsweep.service_errors import Conflict
from optsweep.spec.model import Spec
from optsweep.steering.outcome import Outcome
from optsweep.steering.rounds import advanced

BASE = {"method": "gd", "function": "rastrigin", "m": 2, "steps": 5}
WIDE = {"lr": {"log": [1e-5, 10]}}
DEFAULT_LR = plan(Spec.check(BASE)).entries[0].cell.params["lr"]


def ended(planned, outcome):
    """Take a plan to its end. `outcome` gives None for a cell that raises."""
    place = partial(place_all, planned.spec)
    while True:
        found = {e.cell.id: outcome(e) for e in planned.everything if e.runs}
        planned = advanced(planned, {id: own for id, own in found.items() if own}, place)
        if not planned.ahead:
            return planned


def tuned(outcome, **spec):
    return ended(plan(Spec.check(BASE | spec)), outcome)


def drawn(entry, rate, value=1.0, cost=1.0):
    success = np.random.default_rng(int(entry.cell.id, 16)).random(entry.runs) < rate
    return Outcome(success, np.where(success, 0, value), success, np.full(entry.runs, cost))


def lr(entry):
    return entry.cell.params["lr"]


@pytest.mark.parametrize("aim", ["success_rate", "ert", "final_gap"])
def test_a_setting_that_raised_in_any_round_never_wins(aim):
    def outcome(entry):
        unlucky = np.random.default_rng(entry.cell.seed).random() < 0.5
        return None if lr(entry) > 1 and unlucky else drawn(entry, lr(entry) / 10, 1 / lr(entry))

    for seed in range(4):
        found = tuned(
            outcome, seed=seed, tune={"runs": 64, "for": aim, "over": {"lr": [0.1, 1, 9]}}
        )
        raised = {lr(trial) for trial in found.trials if trial.round and not outcome(trial)}
        assert lr(found.entries[0]) not in raised
        assert raised or lr(found.entries[0]) == 9


def test_if_every_setting_raises_there_is_no_winner_and_other_methods_go_on():
    found = tuned(
        lambda entry: None if entry.cell.method == "gd" else drawn(entry, 0.5),
        method=["gd", "restart"],
        tune={"runs": 32, "over": WIDE},
    )
    assert [(entry.lost, entry.runs is None) for entry in found.entries] == [
        (True, False),
        (False, True),
    ]
    with pytest.raises(Conflict, match="gd has no winner"):
        found.winners()


@pytest.mark.parametrize(
    "search",
    [{"tune": {"runs": 100, "over": WIDE}}, {"threshold": {"axis": "lr", "from": 0.01, "to": 9}}],
)
def test_a_search_that_gets_its_lost_runs_back_ends_as_if_it_had_lost_none(search):
    def outcome(entry):
        return drawn(entry, lr(entry) / (1 + lr(entry)) * 1.3)

    clean = tuned(outcome, **search)
    lost = {entry.cell.id for entry in clean.everything if entry.runs and lr(entry) > 1}
    hurt = tuned(lambda entry: None if entry.cell.id in lost else outcome(entry), **search)
    assert hurt.entries != clean.entries
    if "tune" in search:
        count = sum(trial.cell.id in lost for trial in hurt.trials)
        assert any(note.startswith(f"{count} trials failed") for note in hurt.remarks)
    assert ended(hurt, outcome) == clean


def test_the_defaults_stay_among_equals_and_are_seldom_displaced_by_luck():
    tie = tuned(lambda entry: drawn(entry, 1), tune={"runs": 300, "over": WIDE})
    assert lr(tie.entries[0]) == DEFAULT_LR
    assert "The defaults stay, as no setting clearly beat them: gd" in tie.remarks
    assert all(trial.round for trial in tie.trials)

    def outcome(entry):
        return drawn(entry, 0.7 if lr(entry) == DEFAULT_LR else 0.4)

    found = [tuned(outcome, seed=seed, tune={"runs": 48, "over": WIDE}) for seed in range(20)]
    assert np.mean([lr(each.entries[0]) == DEFAULT_LR for each in found]) >= 0.85


@pytest.mark.parametrize(
    ("values", "stay"),
    [
        ([DEFAULT_LR, 1, 2], True),
        ([f"{DEFAULT_LR}*m/2", 1], True),
        ([1, 2], False),
        ({"log": [1, 2]}, False),
    ],
)
def test_the_defaults_compete_only_within_the_ranges_but_are_always_run(values, stay):
    found = tuned(lambda entry: drawn(entry, 1), tune={"runs": 32, "over": {"lr": values}})
    assert (lr(found.entries[0]) == DEFAULT_LR) == stay
    fresh = [entry.cell.id for entry in found.everything if entry.runs is None]
    assert fresh[-1] == plan(Spec.check(BASE)).entries[0].cell.id


@pytest.mark.parametrize(("best", "marked"), [(100, True), (0.3, False)])
def test_a_winner_at_the_end_of_its_range_is_marked(best, marked):
    found = tuned(
        lambda entry: drawn(entry, 0, value=1 + np.log(lr(entry) / best) ** 2),
        tune={"runs": 100, "over": WIDE},
    )
    assert lr(found.entries[0]) == pytest.approx(min(best, 10), rel=0.3)
    assert any(note.endswith("may do better: lr of gd") for note in found.remarks) == marked


def test_while_no_run_reaches_the_target_the_gap_decides_and_not_who_gives_up_first():
    found = tuned(
        lambda entry: drawn(entry, 0, value=1 / lr(entry), cost=lr(entry)),
        tune={"runs": 64, "for": "ert", "over": {"lr": [1, 2, 4]}},
    )
    assert lr(found.entries[0]) == 4


def test_a_method_that_can_run_no_setting_is_refused_at_once():
    def spec(sizes):
        cbo = {"name": "cbo", "tune": {"over": {"N": sizes}}}
        given = {"method": ["pso", cbo], "function": "ackley", "m": 2, "budget": 50}
        return Spec.check(given | {"tune": {"runs": 32}})

    with pytest.raises(SpecError, match=r"method\[1\].tune: cbo can run no setting.*not 50"):
        plan(spec([100, 200]))
    found = ended(plan(spec({"linear": [30, 100_000]})), lambda entry: drawn(entry, 0.5))
    assert found.entries[1].cell.N <= 50


def test_a_threshold_over_a_tuned_method_tunes_it_at_each_value():
    """With its best step size, which depends on the steps, the method succeeds from 40 steps on."""

    def outcome(entry):
        miss = abs(np.log10(lr(entry) * entry.cell.steps))
        return drawn(entry, entry.cell.steps >= 40 and miss < 0.4, value=1 + miss)

    rule = {"axis": "steps", "from": 2, "to": 2000}
    spec = {"method": "gd", "function": "rastrigin", "m": 2, "threshold": rule, "runs": 100}
    found = ended(plan(Spec.check(spec | {"tune": {"runs": 48, "over": WIDE}})), outcome)
    verdicts = {entry.cell.steps: outcome(entry).success.all() for entry in found.entries}
    assert all(success == (steps >= 40) for steps, success in verdicts.items())
    assert max(steps for steps in verdicts if steps < 40) >= 33
    assert min(steps for steps in verdicts if steps >= 40) <= 48
    assert {entry.cell.seed for entry in found.entries} == {0}
    for steps in verdicts:
        assert 40 < sum(t.runs for t in found.trials if t.cell.steps == steps) <= 48
