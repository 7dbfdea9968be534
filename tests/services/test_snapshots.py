"""The scheduler with workers that only pretend: what it sends, takes back and publishes."""

from contextlib import closing
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from optsweep import Spec
from optsweep.client.schemas import Cluster
from optsweep.client.settings import Settings
from optsweep.planning.plan import plan
from optsweep_db.database import Database
from optsweep_db.store import Store
from optsweep_services.scheduling import flights as flights_module
from optsweep_services.scheduling.flights import Flight, Flights
from optsweep_services.scheduling.snapshot import forecasts
from optsweep_services.scheduling.state import SchedulerState
from optsweep_services.scheduling.sweep import ActiveSweep
from optsweep_services.service import Service
from optsweep_workers.pool import Loss, Pool
from optsweep_workers.task import compute
from optsweep_workers.worker import Progress
from tests.servers import until

SPEC = {"method": "gd", "function": "ackley", "m": 1, "steps": 5, "runs": 8}
ENDLESS = {"steps": 10**8, "runs": 100_000}


class Sent(NamedTuple):
    order: object
    tell: object
    spare: bool


class IdlePool(Pool):
    def __init__(self, cpus):
        self.cluster = Cluster(cpus=cpus, nodes=1, dashboard_url=None)
        self.sent = []
        self.killed = []

    def send(self, order, on_news, spare=False):
        self.sent.append(Sent(order, on_news, spare))
        return lambda: self.killed.append(order)


@pytest.fixture
def rig(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/test.db")) as database:
        database.take()
        store = Store(database)
        state = SchedulerState(store)

        def submit(id, **spec):
            planned = plan(Spec.check(SPEC | spec))
            store.create(id, planned, planned.spec.runs, None)
            state.admit(ActiveSweep(id, planned, {}, lambda cell: ()))

        flights = Flights(state, time_limit=60, later=lambda call: call())
        yield SimpleNamespace(state=state, flights=flights, submit=submit)


def test_a_snapshot_stays_as_it_was_while_the_sweep_goes_on(tmp_path):
    pool = IdlePool(1)
    with Service(Settings(home=tmp_path)) as service:
        service.take_charge(pool)
        sweep = service.submit(SPEC)
        assert sweep.seconds_left is not None
        (task,) = pool.sent
        before = service.snapshot()
        task.tell(Progress(share=0.5, seconds=0.1))
        until(lambda: service.summary(sweep.id).progress == 0.5)
        task.tell(compute(task.order.jobs, ()))
        until(lambda: service.summary(sweep.id).status == "done")
        after = service.snapshot()
    assert (after.tasks_in_flight, after.totals.runs, after.totals.tasks) == (0, 8, 1)
    assert (before.tasks_in_flight, before.totals.runs, before.totals.tasks) == (1, 0, 0)
    assert before.forecasts[sweep.id].runs == 0


def test_the_news_of_a_task_touches_no_other_task(rig, monkeypatch):
    pool = IdlePool(300)
    rig.submit("a", m=[*range(1, 31)], **ENDLESS)
    rig.flights.dispatch(pool, 300)
    rig.flights.patrol()
    assert len(rig.flights) == 300
    touched = set()

    def noting(flight, name):
        touched.add(id(flight))
        return object.__getattribute__(flight, name)

    monkeypatch.setattr(Flight, "__getattribute__", noting)
    for news in Progress(0.5, 1), Loss("its machine was lost", suspect=False):
        pool.sent[7].tell(news)
        rig.flights.dispatch(pool, 300)
    assert len(pool.sent) == 301
    assert len(touched) <= 2


def test_the_spare_serves_a_brief_sweep_while_a_long_one_is_held_up(rig):
    pool = IdlePool(2)
    rig.submit("first", **ENDLESS)
    rig.flights.dispatch(pool, 2)
    rig.flights.patrol()
    rig.submit("long", seed=1, **ENDLESS)
    rig.submit("brief")
    rig.flights.dispatch(pool, 2)
    assert [task.spare for task in pool.sent] == [False, False, True]
    assert pool.sent[-1].order.jobs[0].cell.steps == 5
    found = forecasts(rig.state.sweeps.values(), rig.flights.wanted(), rig.flights.blocked)
    assert [id for id, forecast in found.items() if forecast.held_up] == ["long"]


def test_tasks_that_no_sweep_wants_are_killed_after_their_grace(rig, monkeypatch):
    monkeypatch.setattr(flights_module, "_GRACE_SECONDS", -1)
    pool = IdlePool(2)
    rig.submit("a", **ENDLESS)
    rig.flights.dispatch(pool, 2)
    rig.state.dismiss("a")
    rig.flights.patrol()
    assert not rig.flights.wanted()
    assert not pool.killed
    rig.flights.patrol()
    assert len(pool.killed) == 2
    assert not rig.flights
    assert not rig.flights.blocked
