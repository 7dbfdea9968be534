import io
import zipfile

import iohinspector
import numpy as np
import pytest

from tests.library.sweeps import computed, exported, runs_of, view


def load(sweep, folder, **query):
    archive = zipfile.ZipFile(io.BytesIO(exported("iohprofiler", sweep, **query)))
    assert not any(".." in name or name.startswith("/") for name in archive.namelist())
    archive.extractall(folder)
    manager = iohinspector.DataManager()
    manager.add_folder(str(folder))
    return manager


def test_every_run_loads_with_its_last_evaluation(tmp_path):
    unknown = {"expression": "sum(x**2) - 5000", "bounds": [-1, 1], "label": "../a.dat"}
    sweep = computed(
        method=[{"name": "gd", "label": "__import__('os')"}, "restart"],
        function=["styblinski_tang", unknown],
        m=[1, 3],
        N=4,
        grid={"lr": [0.01, 5], "optimizer": "sgd"},
        success={"value": 0},
        steps=30,
        runs=9,
    )
    manager = load(sweep, tmp_path)
    data = manager.load(monotonic=False, include_meta_data=True).to_pandas()
    assert len(manager.overview) == data["data_id"].nunique() == 16 * 9
    assert data["algorithm_name"].nunique() == 4
    assert np.isfinite(data["raw_y"]).all()
    spent = np.concatenate(
        [runs_of(sweep, member).metrics["gradients"] for member in sweep.members]
    )
    assert sorted(data.groupby("data_id")["evaluations"].max()) == sorted(spent)


@pytest.mark.parametrize("weight", [1, 3])
def test_its_ert_equals_ours_when_failures_spend_the_whole_budget(tmp_path, weight):
    sweep = computed(method="sa_peds", function="ackley", m=2, N=8, steps=300, runs=40)
    data = load(sweep, tmp_path, gradient_weight=weight).load(True, True)
    theirs = iohinspector.metrics.aggregate_running_time(
        data, f_min=10**-7.8, f_max=100, eval_max=weight * 8 * 300
    )
    partly_reached = 0
    for target, ert in zip(theirs["raw_y"], theirs["ERT"], strict=True):
        (ours,) = view("cells", sweep, gap=target * 1.001, gradient_weight=weight).items
        assert ert == pytest.approx(ours.ert or np.inf)
        partly_reached += 0 < ours.ert_reached < 40
    assert partly_reached >= 5


def test_bbob_has_cocos_numbers_and_other_functions_keep_theirs(tmp_path):
    def numbers(folder, *functions):
        sweep = computed(method="cbo", function=list(functions), m=2, steps=2, runs=2, seed=7)
        table = load(sweep, tmp_path / folder).overview.to_pandas()
        return table.groupby("function_name")[["function_id", "instance"]].min().T.to_dict("list")

    found = numbers("a", "bbob_f15", "bbob_f21", "ackley")
    assert (found["bbob_f15"], found["bbob_f21"]) == ([15, 7001], [21, 7001])
    assert numbers("b", "ackley", "levy")["ackley"] == found["ackley"]
