"""The tutorial: its notebook in a real kernel, and then the co-author's commands."""

import re
import shlex
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.servers import command, environment

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
SLIP = """class Cloud(Cloud):
    name = "cloud"

    def step(self, state, problem, noise):
        return state.replace(x=state.x + no_such_name)


try:
    client.submit(sweep.spec, method=Cloud).wait(progress=False)
except Exception as error:
    print(error)"""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", TUTORIAL, re.DOTALL)


def test_from_the_notebook_to_an_exact_replay(tmp_path):
    notebook = nbformat.read(ROOT / "examples/tutorial/cloud.ipynb", as_version=4)
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.source for cell in notebook.cells] == blocks("python")
    assert notebook.cells[0].source + "\n" == (ROOT / "examples/tutorial/cloud.py").read_text()
    notebook.cells += map(nbformat.v4.new_code_cell, ["sweep.view('cells')", SLIP])
    kernel = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    kernel.execute(env=environment(tmp_path / "author"))

    _, first, _, drawn, second, _, table, slip = (cell.outputs for cell in notebook.cells)
    bar, grid = (output.data["text/html"] for output in first)
    assert (bar[:22], grid[:4]) == ('<progress value="1.0" ', "<img")
    assert "200/200 runs (160 reused)" in second[0].data["text/html"]
    assert "image/png" in drawn[0].data
    assert "<table" in table[0].data["text/html"]
    assert re.search(r"line 5, in step\n +return state.replace\(x=state.x \+ no_such", slip[0].text)

    lines = "\n".join(blocks("sh")).splitlines()
    env = environment(tmp_path / "co-author")
    done = [command(env, *shlex.split(line)[1:], cwd=tmp_path) for line in lines]
    assert [each.returncode for each in done] == [0] * 5, [each.stderr for each in done]
    assert "wide_cloud" in done[1].stdout
    assert "np.median(values" in done[2].stdout
    assert "client.submit" not in done[2].stdout
    assert re.search(re.sub(r"\d+", r"\\d+", blocks("text")[0]), done[-1].stdout)
