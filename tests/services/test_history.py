"""A sweep's dates, its working time and its written spec, through pauses, shards and imports."""

import io
import json
import time
import zipfile
from types import SimpleNamespace

import pytest

from optsweep import Spec
from optsweep.archive.manifest import Timeline
from optsweep.archive.reading import Archive
from optsweep.client.settings import Settings
from optsweep.planning.plan import plan
from optsweep_db import stopwatch
from optsweep_db.store import Store
from optsweep_services.service import Service
from tests.services.test_archives import SPEC, altered, exported, shard, take
from tests.services.test_upgrade import RELEASED, unpacked

DAY = 86_400
LONG_AGO = 1_600_000_000


@pytest.fixture
def service(database_url, tmp_path):
    with Service(Settings(home=tmp_path, db=database_url)) as service:
        service.take_charge(None)
        yield service


@pytest.fixture(scope="module")
def halves(tmp_path_factory):
    folder = tmp_path_factory.mktemp("halves")
    return [shard(SPEC, number, 2, folder) for number in (1, 2)]


def dated(content, day, seconds, **manifest):
    start = LONG_AGO + day * DAY
    history = Timeline(created=start, finished=start + seconds, seconds_worked=seconds)
    return altered(content, from_run=10**6, history=history, **manifest)


def history(sweep):
    return sweep.created.timestamp(), sweep.finished.timestamp(), sweep.seconds_worked


def test_only_the_time_for_which_a_sweep_ran_counts(service, monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(stopwatch, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def save(store, after, status):
        clock.now += after
        store.save([], {}, {"a": {"status": status}})

    store = service.store
    store.create("a", plan(Spec.check(SPEC)), 50, None)
    save(store, 0, "queued")
    save(store, 1000, "running")
    save(store, 1, "running")
    clock.now += 2
    store.cancel("a")
    clock.now += 1000
    store.reopen("a")
    save(store, 0, "running")
    save(store, 4, "running")
    restarted = Store(store.database)
    save(restarted, 1000, "running")
    save(restarted, 8, "done")
    assert store.summary("a").seconds_worked == 1 + 2 + 4 + 8


@pytest.mark.slow
def test_a_real_pause_is_not_counted(client):
    spec = {"method": "sa_peds", "function": "dawdles", "m": 2, "steps": 10, "seed": 2303}
    began = time.monotonic()
    sweep = client.submit(spec, runs=200).cancel()
    time.sleep(1)
    worked = sweep.resume().wait(progress=False).info().seconds_worked
    assert 0 < worked < time.monotonic() - began - 1


def test_a_shard_records_its_history_and_its_spec(halves):
    manifest = Archive(io.BytesIO(halves[0]), "").manifest
    assert manifest.history.seconds_worked > 0
    assert manifest.history.seconds_worked < manifest.history.finished - manifest.history.created
    assert manifest.written.startswith("method: [gd, peds]\n")


def test_parts_span_their_dates_and_add_their_work_once(service, halves):
    first, second = halves
    take(service, dated(second, day=1, seconds=5, ended=False))
    take(service, dated(second, day=1, seconds=20))
    take(service, dated(second, day=1, seconds=20), "again")
    sweep = take(service, dated(first, day=0, seconds=10))
    assert history(sweep) == (LONG_AGO, LONG_AGO + DAY + 20, 30)

    content = exported(service, sweep.id)
    service.delete(sweep.id)
    service.store.create("a", plan(Spec.check(SPEC)), 50, None)
    back = take(service, content)
    assert (history(back), back.written) == (history(sweep), sweep.written)
    assert [each.id for each in service.sweeps(9, 0).items] == [back.id, "a"]


def test_an_archive_of_format_1_has_the_date_of_its_file_and_no_working_time(service):
    with zipfile.ZipFile(RELEASED / "0.3.0.zip") as files:
        released = zipfile.ZipFile(io.BytesIO(files.read("gap/sweep.optsweep")))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
        for name in released.namelist():
            copy.writestr(zipfile.ZipInfo(name, (2020, 6, 15, 12, 0, 0)), released.read(name))
    sweep = take(service, content.getvalue())
    assert f"{sweep.created.astimezone():%Y-%m-%d %H}" == "2020-06-15 12"
    assert (sweep.seconds_worked, sweep.written) == (None, None)


def test_the_migration_keeps_the_order_and_the_times_of_old_sweeps(database_url, tmp_path):
    with Service(unpacked("0.3.0", tmp_path, database_url)) as service:
        sweeps = service.sweeps(9, 0).items
    assert [s.name for s in sweeps] == [
        "notebook",
        "plugin",
        "tuning",
        "value",
        "expression",
        "gap",
    ]
    for sweep in sweeps:
        took = (sweep.finished - sweep.created).total_seconds()
        assert (sweep.seconds_worked, sweep.trials_failed) == (pytest.approx(took, abs=1e-5), 0)


def test_a_copy_is_what_was_written(http):
    def copy(body):
        id = http.post("/v1/sweeps", content=body).json()["id"]
        return http.get(f"/v1/page/sweeps/{id}/spec").text

    typed = "# σ is left alone\nmethod: PSO\nfunction: ackley\nm: 1\nsteps: 1\nruns: 1\n"
    assert copy(typed.encode()) == copy(typed.encode("utf-16")) == typed
    sent = {"method": "pso", "function": "ackley", "m": [1], "steps": 1, "seed": 2**64 - 1}
    laid_out = f"method: pso\nfunction: ackley\nm: [1]\nsteps: 1\nseed: {2**64 - 1}\n"
    assert copy(json.dumps(sent)) == laid_out


def test_a_resolved_spec_leaves_n_free_to_be_tuned(client):
    sweep = client.submit(method="pso", function="ackley", m=1, budget=600, runs=1)
    tuned = plan(Spec.check(sweep.spec | {"tune": {"runs": 32}}))
    assert "N" in str(tuned.entries[0].step.space)
