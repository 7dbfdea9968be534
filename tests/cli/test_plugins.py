"""Plug-ins through a real server, by way of the tutorial."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from optsweep import SweepError, minimize
from tests.servers import Server, command

ROOT = Path(__file__).parents[2]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    return shutil.copytree(ROOT / "examples/tutorial", folder, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def own_server(folder):
    with Server(folder / "home", cpus=2, plugins=folder / "cloud.py") as server:
        yield server


def test_the_tutorial_shows_the_example_files():
    files = (ROOT / f"examples/tutorial/{name}.py" for name in ("cloud", "quick_cloud"))
    assert blocks("python") == [file.read_text() for file in files]
    assert blocks("yaml")[0] == (ROOT / "examples/tutorial/cloud.yaml").read_text()


def test_the_tutorial_runs_and_an_edit_recomputes_only_the_new_method(folder, own_server):
    optsweep = partial(command, own_server.env, cwd=folder)
    done = [optsweep(*shlex.split(line)[1:]) for line in "".join(blocks("sh")).splitlines()]
    assert [each.returncode for each in done] == [0] * 4, [each.stderr for each in done]
    assert done[0].stdout == blocks("text")[0]
    assert all(name in done[1].stdout for name in ("cloud", "sa_peds", "cbo", "cma_es"))

    with own_server.client() as client:
        first = client.sweep("last")
        assert (first.cells()[["mean_evaluations", "mean_gradients"]].sum(axis=1) <= 4000).all()
        assert first.cells(method="cloud", function="ackley")["success_rate"].item() > 0.5

        where = {"method": "cma_es", "function": "rastrigin"}
        alone = minimize(**where, m=4, rotate=True, budget=4000, stop={"gap": 0.1})
        np.testing.assert_array_equal(first.runs(**where)["final_x"][0], alone.x)

        code = (folder / "cloud.py").read_text()
        (folder / "cloud.py").write_text(code.replace("np.median", "np.mean"))
        second = client.submit(folder / "cloud.yaml").wait(progress=False)
        assert second.runs_reused == 0.75 * second.runs_total
        assert first.replay(method="cloud", function="ackley").exact

        (folder / "cloud.py").write_text(code.replace("np.median", "np.middle"))
        with pytest.raises(SweepError, match=r'(?s)cloud\.py", line 18, in step.*np\.middle'):
            client.submit(folder / "cloud.yaml").wait(progress=False)

    own_server.stop()
    without = {key: value for key, value in own_server.env.items() if key != "OPTSWEEP_PLUGINS"}
    assert "cloud" in command(without, "grid", first.id).stdout


def test_check_fails_on_the_slip_that_the_tutorial_names(tmp_path):
    slip = blocks("python")[0].replace("values, axis=1, keepdims=True", "values")
    (tmp_path / "cloud.py").write_text(slip)
    done = command(None, "check", tmp_path / "cloud.py")
    assert done.returncode == 1
    assert "FAIL  method cloud: batch invariance\n      a run alone differs" in done.stdout
