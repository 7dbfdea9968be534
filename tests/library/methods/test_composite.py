"""Searches that take turns."""

from typing import ClassVar

import numpy as np

from optsweep import catalogue
from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.methods.sa_peds_auto import SaPedsAuto
from optsweep.protocol import Composite, Count, Number, Search, State
from tests.library.cells import assert_identical, cells, runs_of


class Values(Search):
    kept = ("taken",)
    length = Number("Steps", 3)

    def plan(self, state, problem, noise):
        return state.replace(taken=0)

    def init(self, state, problem, noise):
        return State(x=state.x, t=0, taken=state.taken)

    def step(self, state, problem, noise):
        problem.value(state.x)
        return state.replace(taken=state.taken + 1, done=state.t + 1 >= self.length)


class Gradient(Search):
    def init(self, state, problem, noise):
        return State(x=state.x, t=0)

    def step(self, state, problem, noise):
        problem.gradient(state.x)
        return state.replace(done=True)


class Turns(Composite):
    """From either kind, it takes turns until it has 12 values."""

    name = "turns"
    uses_gradient = True
    searches: ClassVar = {0: Values, 1: Gradient}
    opening = Number("The first kind", 0)

    def plan(self, state, problem, noise):
        return super().plan(state, problem, noise).replace(kind=self.opening)

    def replan(self, state, problem, noise):
        return state.replace(kind=1 - state.kind, size=state.taken < 12)


def test_runs_of_one_size_each_make_their_own_kind_of_search_with_their_own_parameters():
    grid = {"length": [2, 3, 5], "opening": [0, 1]}
    with catalogue.including(Turns):
        cases = cells(method="turns", m=1, budget=100, grid=grid)
        results = run([Job(case, 0, 9) for case in cases])
    for case, runs in zip(cases, results, strict=True):
        turns = np.ceil(12 / case.params["length"])
        assert set(runs.metrics["evaluations"]) == {turns * case.params["length"]}
        assert set(runs.metrics["gradients"]) == {turns - 1 + case.params["opening"]}


def test_a_subclass_may_fix_a_parameter_of_a_search_or_change_its_default():
    class Changed(SaPedsAuto):
        name = "changed"
        pace = 2.0
        memory = Count("Moves that L-BFGS remembers", 3)

    assert "pace" not in Changed.parameters()
    with catalogue.including(Changed):
        changed = runs_of(method="changed", m=3, budget=500)
    given = runs_of(method="sa_peds_auto", m=3, budget=500, grid={"pace": 2, "memory": 3})
    assert_identical(changed, given)


def test_a_plain_search_may_have_a_kind_of_its_own():
    class Plain(Search):
        name = "plain"

        def plan(self, state, problem, noise):
            return state.replace(kind=noise.uniform(size=1))

        def step(self, state, problem, noise):
            assert len(np.unique(state.kind)) == 8
            problem.value(state.x)
            return state

    with catalogue.including(Plain):
        assert set(runs_of(8, method="plain", m=1, budget=5).metrics["evaluations"]) == {5}
