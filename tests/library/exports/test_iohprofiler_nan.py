import io
import json
import zipfile

import numpy as np

from tests.library.sweeps import computed, exported, runs_of


def test_a_run_that_met_only_nan_ranks_worst():
    function = {"expression": "5000 + sqrt(x[0] - 4.5) + x[1]^2", "bounds": [-5, 5]}
    sweep = computed(
        function=function, method="cma_es", m=2, runs=6, budget=12, success={"value": 5001}
    )
    with zipfile.ZipFile(io.BytesIO(exported("iohprofiler", sweep))) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith(".json")]
        index = json.loads(archive.read(name))
    best = np.array([run["best"]["y"] for run in index["scenarios"][0]["runs"]])
    found = np.isfinite(runs_of(sweep, sweep.members[0]).metrics["best_value"])
    assert best[found].max() < 6000 < 1e300 < best[~found].min()
