"""A server that is running already never serves a client under other settings than it named."""

import pytest

from optsweep import Client, OptsweepError
from optsweep.client.expectations import Expectations, database_id
from optsweep.client.settings import Settings
from optsweep.service_errors import Conflict, Unauthorized
from optsweep_services.agreement import check_database
from tests.servers import command

SPEC = {"method": "gd", "function": "ackley", "m": 1, "steps": 1, "runs": 1}
PLUGIN = """
import optsweep

@optsweep.function(bounds=(0, 1), m=1)
def dawdles(x):
    "Not the server's"
    return 7 + x[0]
"""


@pytest.fixture(scope="module")
def sweep(client):
    return client.submit(SPEC).wait(progress=False)


@pytest.mark.parametrize("by_url", [False, True])
def test_delete_never_hits_another_database_than_the_one_named(server, sweep, tmp_path, by_url):
    env = server.env | {"OPTSWEEP_DB": f"sqlite:///{tmp_path}/copy.db"}
    if by_url:
        env |= {"OPTSWEEP_URL": server.url, "OPTSWEEP_TOKEN": server.token}
        env["OPTSWEEP_HOME"] = str(tmp_path)
    ended = command(env, "delete", sweep.id)
    assert ended.returncode == 1
    assert "another database" in ended.stderr
    assert sweep.status == "done"


def test_a_local_client_gets_the_database_it_named_or_none(server, sweep, tmp_path, monkeypatch):
    other = Client.local(home=server.home, db=f"sqlite:///{tmp_path}/copy.db")
    with other, pytest.raises(Conflict, match="another database"):
        other.sweeps()
    monkeypatch.chdir(server.home)
    with Client.local(home=server.home, db="sqlite:///optsweep.db") as same:
        assert same.sweep(sweep.id).status == "done"
    with pytest.raises(OptsweepError, match="takes no url"):
        Client.local(url=server.url)


def test_an_address_in_the_program_wins_over_the_environments_database(server, sweep, monkeypatch):
    monkeypatch.setenv("OPTSWEEP_DB", "sqlite:///elsewhere.db")
    with Client(server.url, server.token) as client:
        assert client.sweep(sweep.id).status == "done"


@pytest.mark.parametrize("named", [{"cpus": 1}, {"time_limit": 5}, {"ray_address": "127.0.0.1:1"}])
def test_settings_of_computing_stop_only_new_work(server, sweep, named):
    with Client.local(home=server.home, **named) as client:
        found = client.sweep(sweep.id)
        for start in found.resume, lambda: client.submit(SPEC):
            with pytest.raises(Conflict, match=f"OPTSWEEP_{next(iter(named)).upper()}"):
                start()


def test_settings_that_agree_pass_and_another_token_does_not(server):
    with Client.local(home=server.home, cpus=2, time_limit=3600) as client:
        assert client.submit(SPEC).wait(progress=False).runs_done == 1
    with Client.local(home=server.home, token="other") as client, pytest.raises(Unauthorized):
        client.sweeps()


def test_the_environments_plug_ins_are_used_or_refused(server, troubles, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(PLUGIN)
    monkeypatch.setenv("OPTSWEEP_PLUGINS", str(tmp_path / "mine.py"))
    with Client(home=server.home) as client:
        summaries = {each["name"]: each["summary"] for each in client.functions()}
    assert summaries["dawdles"] == "Not the server's"

    monkeypatch.setenv("OPTSWEEP_URL", server.url)
    with Client(token=server.token) as client, pytest.raises(Conflict, match=r"mine\.py"):
        client.submit(SPEC, function="dawdles")
    monkeypatch.setenv("OPTSWEEP_PLUGINS", str(troubles))
    with Client(token=server.token) as client:
        assert client.submit(SPEC).wait(progress=False).runs_done == 1


def test_a_temporary_server_does_not_lend_its_database_to_the_folder(tmp_path):
    plain = Settings(home=tmp_path)
    special = Settings(home=tmp_path, db=f"sqlite:///{tmp_path}/special.db")
    unnamed = Expectations.of(plain, at_home=True)
    check_database(unnamed, special, temporary=False)
    check_database(unnamed, plain, temporary=True)
    with pytest.raises(Conflict, match="a database of its own"):
        check_database(unnamed, special, temporary=True)


def test_postgres_is_told_by_its_address_and_not_its_password():
    assert database_id("postgresql://lab:secret@db/a") == database_id("postgres://lab@db/a")
    assert database_id("postgresql://lab@db/a") != database_id("postgresql://lab@db/b")
