import re

import pytest

from optsweep.reproductions import experiments, report, select, spec_of
from optsweep.spec.plan import plan
from optsweep.spec.reading import read_spec


def test_one_command_writes_the_figures_the_claims_and_the_spec(cli, tmp_path):
    out = tmp_path / "new" / "folder"
    done = cli("reproduce", "Thesis_Line", "--out", str(out), "--quick")
    assert done.returncode == 0, done.stderr
    page = (out / "thesis-line.md").read_text(encoding="utf-8")
    figures = re.findall(r"\]\((.*)\)", page)
    assert figures == [f"thesis-line-{n}.png" for n in ("1.1", "2.1", "2.2", "2.3", "2.4")]
    assert all((out / name).read_bytes().startswith(b"\x89PNG") for name in figures)
    assert "16 runs of each cell" in page
    assert page.count("| holds |") == done.stdout.count("holds") == 7
    assert read_spec((out / "thesis-line.yaml").read_bytes()) == spec_of("thesis-line")


def test_experiments_are_listed_and_a_wrong_name_is_refused(cli, tmp_path):
    assert re.findall(r"(?m)^\w+-[\w-]+", cli("reproduce").stdout) == list(experiments())
    refused = cli("reproduce", "slides-grid", "--out", str(tmp_path / "out"))
    assert refused.returncode == 1
    assert "did you mean 'slides-grids'" in refused.stderr
    assert not (tmp_path / "out").exists()


def test_a_source_or_all_names_a_group():
    assert select("thesis") == ["thesis-convex", "thesis-line", "thesis-nonconvex"]
    assert select("slides-limit") == ["slides-limit", "slides-limit-ackley"]
    assert select("all") == select("slides") + select("thesis")


def test_the_cost_experiment_reuses_cells_of_the_grids():
    cost, grids = (
        {entry.cell.id for entry in plan(spec_of(name)).entries}
        for name in ("slides-cost", "slides-grids")
    )
    assert cost < grids


@pytest.mark.parametrize("name", [name for name in experiments() if name != "thesis-line"])
def test_every_experiment_reports_on_a_shortened_sweep_and_keeps_an_edited_spec(
    name, client, tmp_path
):
    (edited := tmp_path / f"{name}.yaml").write_text("edited")
    sweep = client.submit(spec_of(name), runs=48 if spec_of(name).threshold else 8, steps=4).wait(
        progress=False
    )
    claims = report.write(name, sweep, tmp_path, "json")
    assert claims
    assert not [claim for claim in claims if "nan" in claim.result]
    assert list(tmp_path.glob(f"{name}-*.json"))
    assert edited.read_text() == "edited"
