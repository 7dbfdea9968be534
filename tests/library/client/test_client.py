import subprocess
import sys

import httpx
import numpy as np
import pytest

from optsweep import Client, OptsweepError, Spec, SpecError
from optsweep.service_errors import NotFound, Unauthorized, Unavailable
from tests.servers import free_port

SPEC = {"method": "gd", "function": "ackley", "m": 2, "steps": 10, "runs": 20}


def test_importing_the_client_loads_nothing_heavy():
    code = "import sys; from optsweep import Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"ray", "sqlalchemy", "fastapi", "numba", "numpy", "pandas", "altair"}


def test_numpy_values_are_accepted(client):
    grid = {"lr": np.geomspace(0.01, 1, 3)}
    sweep = client.submit(SPEC, m=range(1, 3), N=(np.int32(3),), runs=np.int64(4), grid=grid)
    assert (sweep.spec["m"], sweep.spec["runs"]) == ([1, 2], 4)
    assert sweep.spec["grid"]["lr"] == grid["lr"].tolist()


def test_a_spec_may_be_a_file_or_a_model(client, tmp_path):
    (path := tmp_path / "spec.yaml").write_text("{method: gd, function: ackley, m: 2, steps: 10}")
    from_file = client.submit(path, runs=20)
    assert from_file.spec == client.submit(Spec.check(SPEC)).spec == client.sweep("last").spec


def test_errors_arrive_as_they_were_raised(client, server):
    with pytest.raises(SpecError) as refusal:
        client.submit(SPEC, grid={"lr": np.inf})
    assert refusal.value.faults[0].place[:2] == ("grid", "lr")
    for id in "nothing", "", "..", "a/cancel", "?":
        with pytest.raises(NotFound):
            client.sweep(id)
    with (
        Client(server.url, "wrong") as stranger,
        pytest.raises(Unauthorized, match="OPTSWEEP_TOKEN"),
    ):
        stranger.sweeps()


def test_no_server_is_explained(tmp_path):
    with Client(home=tmp_path) as client, pytest.raises(Unavailable, match="optsweep serve"):
        client.sweeps()


def test_a_submission_whose_answer_is_lost_is_made_once(client, monkeypatch):
    send, lost = httpx.Client.send, []

    def lose_the_first_answer(self, request, **options):
        answer = send(self, request, **options)
        if request.method == "POST" and not lost:
            lost.append(answer.json()["id"])
            raise httpx.ReadError("connection reset")
        return answer

    monkeypatch.setattr(httpx.Client, "send", lose_the_first_answer)
    assert [client.submit(SPEC).id] == lost


def test_wait_times_out_and_shows_progress(client, capsys):
    sweep = client.submit(SPEC, function="sleeps", steps=60, name="a\u2028b")
    with pytest.raises(TimeoutError):
        sweep.wait(0, progress=False)
    assert capsys.readouterr().err == ""
    sweep.wait()
    assert "20/20 runs" in capsys.readouterr().err


@pytest.mark.parametrize(
    "setting", ["ALL_PROXY=socks5://127.0.0.1:1", "NO_PROXY=fd00::/8", "SSL_CERT_FILE=/gone"]
)
def test_loopback_ignores_proxies_and_certificates(server, monkeypatch, setting):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(*setting.split("="))
    with server.client() as client:
        assert client.cluster().cpus == 2


def test_a_setting_that_is_needed_and_unusable_is_named(monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "/gone")
    with pytest.raises(OptsweepError, match="certificate settings"):
        Client(f"https://127.0.0.1:{free_port()}", "token").sweeps()


def test_local_uses_the_running_server_and_leaves_it(server):
    with Client.local(home=server.home) as client:
        assert client.url == server.url
    assert server.health().is_success


@pytest.mark.slow
def test_local_reports_why_its_server_did_not_start(tmp_path):
    with (
        Client.local(home=tmp_path, db="mysql://x") as client,
        pytest.raises(OptsweepError, match="OPTSWEEP_DB"),
    ):
        client.sweeps()
