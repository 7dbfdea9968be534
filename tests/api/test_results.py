"""The read side through a live server: REST and the client."""

import base64
import io
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optsweep import OptsweepError, SpecError, SweepError
from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.planning.plan import plan
from optsweep.spec.model import Spec
from tests.library.sweeps import HOSTILE
from tests.servers import environment

ON_BOTH_DATABASES = True
SPEC = {
    "name": HOSTILE[0],
    "method": [{"name": "restart", "label": HOSTILE[0]}, {"name": "sa_peds", "label": HOSTILE[1]}],
    "function": {"name": "ackley", "label": HOSTILE[2]},
    "m": [1, 3],
    "N": [2, 8],
    "steps": 60,
    "runs": 30,
}
VIEWS = [
    "cells",
    "grid",
    "curves",
    "scaling",
    "ecdf",
    "coco",
    "convergence",
    "comparison",
    "solutions",
]
CHARTS = ["heatmap", "curves", "scaling", "ecdf", "coco", "convergence", "comparison", "solutions"]


@pytest.fixture(scope="module")
def sweep(client):
    return client.submit(SPEC).wait(progress=False)


@pytest.fixture(scope="module")
def truth():
    """The last cell, and its runs computed in this process."""
    cell = plan(Spec.check(SPEC)).entries[-1].cell
    return cell.id, run([Job(cell, 0, 30)])[0]


@pytest.fixture(scope="module")
def troubled(client):
    """A cell whose runs all diverge, and one whose function raises."""
    grid = {"lr": 10, "optimizer": "sgd"}
    sweep = client.submit(
        method="gd", function=["styblinski_tang", "raises"], m=2, grid=grid, runs=8
    )
    with pytest.raises(SweepError):
        sweep.wait(progress=False)
    return sweep


def strict(http, sweep, path, **params):
    response = http.get(f"/v1/sweeps/{sweep.id}/{path}", params=params)
    assert response.status_code == 200, response.text
    return json.loads(response.text, parse_constant=pytest.fail)


def test_cells_match_runs_computed_in_process(http, sweep, truth):
    cell, runs = truth
    page = strict(http, sweep, "cells", limit=3, offset=7, gap=10)
    (row,) = page["items"]
    successes = int((runs.metrics["final_value"] <= 10).sum())
    interval = stats.binomtest(successes, 30).proportion_ci(method="wilson")
    assert (page["total"], row["id"], row["successes"]) == (8, cell, successes)
    assert (row["method"], row["function"], row["m"], row["N"]) == ("sa_peds", "ackley", 3, 8)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(interval)
    hit = runs.hits[:, 5, 1]
    assert row["ert_target"] == 10
    assert row["ert"] == pytest.approx(np.where(hit, hit, 480).sum() / np.count_nonzero(hit))
    assert strict(http, sweep, f"cells/{cell}", gap=10) == row


def test_stored_totals_equal_a_scan_of_the_runs(sweep):
    pd.testing.assert_frame_equal(sweep.cells(), sweep.cells(distance=np.float64(0.5 + 1e-15)))


def test_runs_are_paged_in_index_order_and_can_be_filtered(http, sweep, truth):
    cell, runs = truth
    page = strict(http, sweep, f"cells/{cell}/runs", limit=4, offset=27)
    assert (page["total"], [item["index"] for item in page["items"]]) == (30, [27, 28, 29])
    assert [item["final_x"] for item in page["items"]] == runs.final_x[27:].tolist()
    assert strict(http, sweep, f"cells/{cell}/runs", offset=30)["items"] == []
    limit = np.median(runs.metrics["final_value"])
    failed = sweep.runs(method=HOSTILE[1], m=3, N=8, outcome="failure", value=limit)
    assert failed["index"].tolist() == np.flatnonzero(runs.metrics["final_value"] > limit).tolist()


@pytest.mark.slow
def test_a_run_and_its_replay(sweep, truth):
    cell, runs = truth
    stored = sweep.run(cell, 11).to_pandas()
    np.testing.assert_array_equal(
        stored[["step", "value", "x1"]], runs.trajectory[11][:, [0, 3, 8]]
    )
    again = sweep.replay(cell, 11)
    assert (again.exact, again.stored_by) == (True, again.replayed_by)
    assert again.x[-1] == [runs.final_x[11].tolist()]
    assert again._repr_svg_().startswith("<svg")


def test_a_replay_past_the_limit_is_refused_until_it_keeps_fewer_coordinates(client):
    large = client.submit(method="restart", function="ackley", m=600, N=20, steps=500, runs=1)
    with pytest.raises(OptsweepError, match="5,000,000"):
        large.wait(progress=False).replay()
    assert large.replay(coordinates=2).exact


def test_filters_in_the_url_and_the_client(http, sweep):
    assert strict(http, sweep, "cells", m=3, N=[2, 8])["total"] == 4
    assert strict(http, sweep, "cells", where=["m=3", f"method={HOSTILE[1]}"])["total"] == 2
    assert len(sweep.cells(m=np.array([3]), N=np.int64(8))) == 2
    with pytest.raises(OptsweepError, match="4 cells match"):
        sweep.run(m=3)
    with pytest.raises(SpecError, match="did you mean 'N'"):
        sweep.grid(x="n")


@pytest.mark.parametrize("path", VIEWS + [f"charts/{kind}" for kind in CHARTS])
def test_every_view_is_strict_json_even_of_diverged_and_failed_cells(http, sweep, troubled, path):
    assert strict(http, sweep, path, best_over="N", gradient_weight="m", gap=1)
    assert strict(http, troubled, path)


@pytest.mark.parametrize("path", ["", "/0", "/0/replay", "/0/charts/paths", "/0/charts/trajectory"])
def test_a_diverged_run_is_strict_json(http, troubled, path):
    assert strict(
        http, troubled, f"cells/{troubled.cell_id(function='styblinski_tang')}/runs{path}"
    )


def test_a_cell_that_raised_is_missing_and_one_that_diverged_is_zero(troubled):
    diverged, raised = troubled.cell_records()
    assert (diverged["success_rate"], diverged["diverged"], diverged["ert"]) == (0, 8, None)
    assert raised["success_rate"] is None
    assert "ArithmeticError" in raised["error"]
    assert troubled.grid().panels[0].blank == [[None, "error"]]
    np.testing.assert_array_equal(troubled.cells()["ert"], [np.inf, np.nan])
    assert troubled.runs(raised["id"]).empty


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("grid?gap=nan", 422),
        ("grid?gap=1&value=1", 422),
        ("grid?x=m&y=m", 422),
        ("grid?metric=luck", 422),
        ("grid?gradient_weight=0", 422),
        ("cells?limit=1001", 422),
        ("cells?gapp=1", 422),
        ("export?format=xlsx", 422),
        ("export?format=parquet&table=runs&m=2", 422),
        ("export?format=latex&table=runs", 422),
        ("cells/{cell}/runs?gapp=1", 422),
        ("cells/nothing/runs", 404),
        ("cells/{cell}/runs/30", 404),
        ("cells/{cell}/runs/-1/replay", 404),
    ],
)
def test_bad_requests_are_refused(http, sweep, truth, path, status):
    assert http.get(f"/v1/sweeps/{sweep.id}/{path.format(cell=truth[0])}").status_code == status


def test_a_chart_as_a_picture(http, sweep):
    response = http.get(f"/v1/sweeps/{sweep.id}/charts/heatmap?format=png")
    assert (response.headers["content-type"], response.content[:4]) == ("image/png", b"\x89PNG")


def test_exports_are_named_files(http, sweep, tmp_path):
    response = http.get(f"/v1/sweeps/{sweep.id}/export?format=csv")
    assert f'filename="optsweep-{sweep.id}-cells.csv"' in response.headers["content-disposition"]
    assert len(pd.read_csv(io.BytesIO(response.content))) == 8
    assert len(pd.read_parquet(sweep.export(tmp_path / "r.parquet", table="runs", m=3))) == 120


def test_a_refused_export_leaves_the_old_file(sweep, tmp_path):
    (path := tmp_path / "cells.csv").write_text("precious")
    with pytest.raises(SpecError):
        sweep.export(path, m=99)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")


@pytest.mark.slow
def test_the_report_stands_alone_and_keeps_names_as_text(sweep, tmp_path):
    page = sweep.export(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<h1>&lt;script&gt;alert(1)&lt;/script&gt;</h1>" in page
    assert "50%_a&amp;b" in page
    assert "<script" not in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    pictures = [base64.b64decode(data) for data in re.findall(r'base64,([^"]+)', page)]
    assert [picture[:4] for picture in pictures] == [b"<svg"] * 5
    assert "runs: 30" in page
    assert re.search(r"Runs computed by optsweep \d.*numpy \d", page, re.DOTALL)


NEW_VIEW = '''
from optsweep.analysis.queries import Query
from optsweep.analysis.table import Table, frame
from optsweep.views.base import View


class Census(View):
    """Count the cells."""

    command = route = kind = "census"
    tab, drawn, Query = "Census", False, Query
    count: int

    @classmethod
    def compute(cls, selection, query):
        return cls(title="Census", notes=["All"], count=len(selection.members))

    def tables(self, digits=None):
        return [Table(["cells"], [[str(self.count)]])]

    def to_pandas(self):
        return frame([{"cells": self.count}])
'''
USE_OF_IT = """
import sys, optsweep.views
optsweep.views.__path__.append(sys.argv.pop(1))
from optsweep_api.web.support import tabs_for
from optsweep_cli.main import main
tabs = tabs_for({"method": [{"name": "gd", "grid": {}}], "function": "ackley", "grid": {}})["views"]
assert "Census" in [view["tab"] for view in tabs]
main()
"""


def test_a_new_view_is_one_module(server, sweep, tmp_path):
    (tmp_path / "census.py").write_text(NEW_VIEW)
    env = environment(tmp_path, db=server.database_url)
    line = [tmp_path, "census", sweep.id, "--where", "m=3", "--save", tmp_path / "census.csv"]
    shown = subprocess.check_output([sys.executable, "-c", USE_OF_IT, *line], env=env, text=True)
    assert shown.split() == ["Census", "cells", "4", "All."]
    assert (tmp_path / "census.csv").read_text() == "cells\n4\n"
