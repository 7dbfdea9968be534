"""Searches on a function with no known minimum are judged by the best value of completed rounds."""

from functools import partial

import numpy as np
import pytest

from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.planning.plan import place_all, plan
from optsweep.spec.model import Spec
from optsweep.statistics.tally import tally
from optsweep.steering.judging import Judge
from optsweep.steering.rounds import advanced

#: Its curvature is 2, so a step size of 0.5 lands on its minimum, 7, at once.
BOWL = {"expression": "7 + sum((x - 0.3)^2)", "bounds": [-1, 1]}


def ended(spec, forgetful=False):
    """Return the last plan. A `forgetful` server restarts every round."""
    planned = plan(Spec.check(spec))
    stored, totals = {}, {}

    def read(spans):
        return [(id, stored[id]) for id in spans]

    judge = Judge(read)
    while planned.ahead:
        judge = Judge(read) if forgetful else judge
        outcomes = judge.outcomes(planned, totals)
        planned = advanced(planned, outcomes, partial(place_all, planned.spec))
        new = [e for e in planned.everything if len(stored.get(e.cell.id, ())) < (e.runs or 0)]
        for entry, runs in zip(new, run([Job(e.cell, 0, e.runs) for e in new]), strict=True):
            stored[entry.cell.id] = runs
            totals[entry.cell.id] = tally(runs, entry.criterion, entry.cell)
    return planned


@pytest.mark.parametrize("aim", ["success_rate", "ert", "final_gap"])
def test_each_aim_finds_the_step_size_that_lands_on_the_minimum(aim):
    over = {"lr": {"log": [0.01, 0.99]}}
    spec = {"method": "gd", "function": BOWL, "m": 2, "steps": 3}
    spec |= {"tune": {"runs": 100, "for": aim, "over": over}}
    found = ended(spec)
    assert found.entries[0].cell.params["lr"] == pytest.approx(0.5, abs=0.06)
    assert ended(spec, forgetful=True) == found


def test_a_threshold_is_found_against_a_value_that_only_another_search_reached():
    """Each step leaves (1 - 2 lr)^2 of the gap.

    By its own best value the slow method would have a crossing, and spend runs on it.
    """
    methods = [{"name": "gd", "label": f"{lr}", "grid": {"lr": lr}} for lr in (1e-5, 0.05)]
    spec = {"method": methods, "function": BOWL, "m": 1, "start": {"point": -0.7}}
    spec |= {"success": {"gap": 1e-3}, "runs": 64}
    found = ended(spec | {"threshold": {"axis": "steps", "from": 1, "to": 200}})
    assert found.linked_searches() == [[0, 1]]
    slow, quick = (search.entries for search in found.searches().values())
    assert {entry.runs for entry in slow} == {16}
    crossing = np.log(1e-3) / np.log(0.9**2)
    tried = np.array([entry.cell.steps for entry in quick])
    assert 0.8 * crossing < tried[tried < crossing].max()
    assert tried[tried > crossing].min() < 1.25 * crossing


def test_only_searches_that_share_a_best_value_are_linked():
    spec = {"method": ["pso", "cbo"], "function": [BOWL, "ackley"], "m": [1, 2], "budget": 100}
    groups = plan(Spec.check(spec | {"tune": {"runs": 32}})).linked_searches()
    assert sorted(groups) == [[0, 4], [1, 5], [2], [3], [6], [7]]
    across = plan(Spec.check(spec | {"tune": {"runs": 32, "across": ["function", "m"]}}))
    assert [sorted(group) for group in across.linked_searches()] == [[0, 1]]
