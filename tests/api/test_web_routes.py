"""The page's files, and the routes that only it uses."""

import json

import httpx
import pytest

from optsweep.spec.reading import read_spec

ON_BOTH_DATABASES = True
SPEC = """\
method:
  - name: peds
    grid: {alpha: 1, lr: 0.1}
  - name: sa_peds
    grid:
      lr: [0.1,
           0.2]
function: {name: ackley}
m: 2
grid: {optimizer: adam}
"""


@pytest.fixture(scope="module")
def anyone(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as anyone:
        yield anyone


def check(http, text):
    return http.post("/v1/page/check", content=text).raise_for_status().json()


@pytest.mark.parametrize("name", ["grid", "parameters", "formula"])
def test_every_example_is_accepted(http, name):
    verdict = check(http, http.get(f"/static/examples/{name}.yaml").text)
    assert verdict["faults"] == []
    assert verdict["estimate"]["runs"] > 0


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SPEC.replace("alpha", "alpah"), 3),
        (SPEC.replace("sa_peds", "nothing"), 4),
        (SPEC.replace("lr: [", "rl: ["), 6),
        (SPEC.replace("ackley", "akley"), 8),
        (SPEC.replace("adam", "eve"), 10),
        (SPEC.replace("m: 2", "m: 2: 3"), 9),
        (SPEC.replace("m: 2", "m:2"), 9),
        (SPEC.replace("m: 2", "m 2"), 9),
        ("runs:100  # many\n\n" + SPEC, 1),
        (SPEC + "steps 1000\n", 11),
        (SPEC.replace("0.2]", "0.2"), 6),
        (SPEC.replace("0.1}", "0.1"), 3),
        (SPEC.replace("ackley}", "ackley"), 8),
        (SPEC.replace("m: 2", "name: 'mine"), 9),
        ('{\n\t"m": 1,\n\t"runs": 1,\n\t"m": 2\n}', 4),
        (json.dumps({"method": "gd", "function": "ackley", "runs": 0}, indent="\t"), 4),
        ('{"\\ud800": 1}', None),
        ("method: gd", None),
        ("", None),
    ],
)
def test_a_fault_comes_with_its_line(http, text, line):
    assert [fault["line"] for fault in check(http, text)["faults"]] == [line]


def test_a_copied_spec_is_the_same_sweep(http):
    text = SPEC + f"name: '1e3'\nseed: {2**64 - 1}\nruns: 1\nsteps: 1\nN: [4, 2]"
    sweep = http.post("/v1/sweeps", content=text).json()
    route = f"/v1/page/sweeps/{sweep['id']}/spec"
    assert read_spec(http.get(route).content) == read_spec(text.encode())
    resolved = read_spec(http.get(route, params={"resolved": True}).content)
    assert resolved.model_dump(mode="json", exclude_none=True) == sweep["spec"]

    axes = http.get(f"/v1/page/sweeps/{sweep['id']}/axes").json()
    assert {axis["name"]: [value for value, _ in axis["values"]] for axis in axes} == {
        "method": ["peds", "sa_peds"],
        "N": ["2", "4"],
        "lr": ["0.1", "0.2"],
    }


def test_the_pages_own_routes_need_the_token(anyone):
    assert anyone.post("/v1/page/check", content=SPEC).status_code == 401
    for route in "spec", "axes":
        assert anyone.get(f"/v1/page/sweeps/any/{route}").status_code == 401


def test_the_policy_allows_only_the_servers_own_code(anyone):
    policy = anyone.get("/").headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)


@pytest.mark.parametrize(
    "path", ["%2e%2e/site.py", "%2fetc/hostname", "js", "a%00", "swagger/%2e%2e"]
)
def test_only_static_files_are_served(anyone, path):
    assert anyone.get(f"/static/{path}").status_code == 404


@pytest.mark.slow
def test_vega_is_compressed_and_fetched_once(anyone):
    first = anyone.get("/static/vega.js")
    assert "vegaEmbed" in first.text
    assert first.num_bytes_downloaded < len(first.content) / 2
    assert anyone.get("/static/vega.js", headers={"Accept-Encoding": ""}).content == first.content
    again = anyone.get("/static/vega.js", headers={"If-None-Match": first.headers["ETag"]})
    assert again.status_code == 304
