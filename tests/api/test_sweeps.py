import json

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from optsweep.core import limits

ON_BOTH_DATABASES = True
SPEC = {"method": "gd", "function": "ackley", "m": 2, "steps": 10, "runs": 20}
THOUSAND = {name: list(range(1, 11)) for name in ("lr", "sigma", "shrink")}


@pytest.mark.slow
def test_a_sweep_is_followed_by_events_to_its_end(http):
    answer = http.post("/v1/sweeps", json=SPEC | {"seed": 501, "name": "a\u2028b"})
    assert answer.status_code == 202
    with http.stream("GET", answer.url.join(f"{answer.headers['Location']}/events")) as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        lines = stream.read().split(b"\n")
    last = json.loads([line for line in lines if line.startswith(b"data:")][-1][5:])
    assert (last["status"], last["runs_done"], last["name"]) == ("done", 20, "a\u2028b")
    again = http.post("/v1/sweeps", json=answer.json()["spec"]).json()
    assert (again["spec"], again["runs_reused"]) == (answer.json()["spec"], 20)
    page = http.get("/v1/sweeps", params={"limit": 1, "offset": 1}).json()
    assert [item["id"] for item in page["items"]] == [last["id"]]


def test_a_suite_and_a_formula_are_taken_as_typed(http):
    spec = "{method: cma_es, function: bbob, m: [2, 5], budget: 100 * m, runs: 3}"
    answer = http.post("/v1/sweeps/estimate", content=spec, headers={"Content-Type": "text/yaml"})
    assert (answer.json()["cells"], answer.json()["runs"]) == (48, 144)


def test_an_idempotency_key_gives_one_sweep(http):
    def submit(spec):
        return http.post("/v1/sweeps", json=spec, headers={"Idempotency-Key": "once"})

    assert submit(SPEC).json()["id"] == submit(SPEC).json()["id"]
    assert submit(SPEC | {"m": 3}).status_code == 409


@pytest.mark.parametrize(
    ("body", "place", "cause"),
    [
        (SPEC | {"method": "sa_ped"}, ["method", 0, "name"], "sa_peds"),
        (SPEC | {"step": 3}, ["step"], "steps"),
        (SPEC | {"grid": {"lr": float("nan")}}, ["grid", "lr"], "finite"),
        (SPEC | {"\ud800": 1}, [], ""),
        (
            SPEC | {"method": "sa_peds", "grid": THOUSAND, "m": list(range(1, 1001))},
            [],
            "1,000,000 cells",
        ),
        (b'{"m": 1, "m": 2}', [], "duplicate"),
        (b"\xff\x00\xfe", [], "UTF-8"),
        (b"", [], "empty"),
    ],
)
def test_a_bad_spec_is_explained_and_nothing_is_stored(http, body, place, cause):
    before = http.get("/v1/sweeps").json()["total"]
    for path in "/v1/sweeps", "/v1/sweeps/estimate":
        answer = http.post(path, content=body if isinstance(body, bytes) else json.dumps(body))
        assert answer.status_code == 422
        fault = answer.json()["faults"][0]
        assert fault["place"][: len(place)] == place
        assert cause in fault["cause"]
    assert http.get("/v1/sweeps").json()["total"] == before


def test_a_body_may_reach_the_limit_but_not_pass_it(http):
    body = b"method: gd\nfunction: ackley\nm: [1, 2]\nruns: 5000000\n#".ljust(limits.SPEC_BYTES)
    estimate = http.post("/v1/sweeps/estimate", content=body).json()
    assert (estimate["cells"], estimate["runs"]) == (2, 10_000_000)
    assert estimate["seconds"] == estimate["cpu_seconds"] / 2
    assert http.post("/v1/sweeps", content=iter([body, b" "])).status_code == 413


@pytest.mark.parametrize("path", ["", "/events", "/cells"])
@pytest.mark.parametrize("id", ["nothing", "%00", "%ED%A0%80"])
def test_an_unknown_sweep_is_404(http, id, path):
    assert http.get(f"/v1/sweeps/{id}{path}").status_code == 404


def test_the_catalogues_list_parameters_and_plugins(http):
    methods = {item["name"]: item for item in http.get("/v1/methods").json()["items"]}
    assert {"lr", "sigma"} <= {parameter["name"] for parameter in methods["sa_peds"]["parameters"]}
    assert {"ackley", "sleeps"} <= {
        item["name"] for item in http.get("/v1/functions").json()["items"]
    }


def test_health_metrics_and_the_dashboard(server, http):
    assert server.health().json() == {"status": "ok", "database": "ok", "ray": "ok"}
    families = {
        family.name: family for family in text_string_to_metric_families(http.get("/metrics").text)
    }
    assert families["optsweep_cpus"].samples[0].value == 2
    total = sum(sample.value for sample in families["optsweep_sweeps"].samples)
    assert total == http.get("/v1/sweeps").json()["total"]
    dashboard = server.dashboard()
    assert dashboard in server.output
    assert f"{server.url}/#token={server.token}" in server.output
    assert httpx.get(dashboard, trust_env=False).is_success
    assert httpx.get(f"{dashboard}/api/jobs/", trust_env=False).status_code == 401
