"""What steers a sweep on a function with no known minimum is independent of how it is computed."""

import itertools
import json

from optsweep.planning.plan import plan
from optsweep.spec.model import Spec
from optsweep.statistics.crossing import Rates
from optsweep_services.scheduling.sweep import ActiveSweep, unbegun
from tests.library.sweeps import invented
from tests.services.test_archives import shard

WELLS = {"expression": "5 + sum(x^2 - cos(9*x))", "bounds": [-2, 2]}


def test_a_tuning_is_the_same_whatever_is_stored_and_in_shards(client, tmp_path):
    spec = {"method": ["pso", "cbo"], "function": WELLS, "m": 3, "budget": 100, "seed": 2300}
    spec |= {"tune": {"runs": 32}, "runs": 8}
    sweep = client.submit(spec).wait(90, progress=False)
    trials = sweep.trials()
    reference = sweep.cells()["reference"].iloc[0]
    assert reference <= trials["final_value"].min()
    assert set(trials["reference"]) == {reference}

    assert sweep.trials(metric="final_gap")["round"].tolist() == trials["round"].tolist()

    again = client.submit(spec).wait(90, progress=False)
    assert again.runs_reused == again.runs_total
    for number in 1, 2:
        shard(spec, number, 2, tmp_path)
        merged = client.import_archive(tmp_path / f"part-{number}-of-2.optsweep")
    for other in again, merged:
        assert other.trials()["id"].tolist() == trials["id"].tolist()
        assert other.cells()["final_gap"].tolist() == sweep.cells()["final_gap"].tolist()


def test_a_crossing_agrees_with_its_cells_and_ignores_further_stored_runs(client):
    spec = {"method": "restart", "function": WELLS, "m": 2, "steps": 1, "grid": {"lr": 1e-9}}
    spec |= {"success": {"gap": 0.5}, "seed": 2300}
    rule = {"axis": "N", "from": 1, "to": 1024, "precision": 0.3}
    sweep = client.submit(spec, threshold=rule, runs=500).wait(90, progress=False)
    (row,) = sweep.thresholds().items
    cells = sweep.cells()
    counts = list(zip(cells["N"], cells["runs"], cells["successes"], strict=True))
    assert row.status == "found"
    assert (row.value, row.ci_low, row.ci_high) == Rates(counts, 0.9).crossing(0.3, True)[1:4]

    deeper = client.submit(spec, N=1024, runs=2000).wait(90, progress=False).cells()
    assert deeper["reference"].item() < cells["reference"].min()
    again = client.submit(spec, threshold=rule, runs=500).wait(90, progress=False)
    assert again.thresholds().items == [row]


def test_adaptive_repeats_run_to_their_most_and_say_why(client):
    runs = {"max": 150, "ci_width": 0.5}
    sweep = client.submit(method="gd", function=WELLS, m=1, steps=2, runs=runs)
    assert sweep.wait(60, progress=False).cells()["runs"].tolist() == [150]
    assert any("get all 150 runs" in note for note in sweep.notes)


def test_the_deepest_cell_is_the_same_in_any_order_and_is_none_that_raised():
    planned = plan(Spec.check({"method": "gd", "function": WELLS, "m": 2, "steps": [1, 2, 3, 4]}))
    lowest = dict(zip((entry.cell.id for entry in planned.entries), [1, 2, 2, 3], strict=True))
    raising, *tied, _ = lowest
    for order in itertools.permutations(lowest):
        standings = dict.fromkeys(lowest, unbegun(planned.spec))
        sweep = ActiveSweep("a", planned, standings, lambda cell: ())
        for id in order:
            runs = invented([False], final_value=lowest[id], best_value=9, lowest_value=9)
            sweep.demands[id].absorb(runs, reused=False)
            if id == raising:
                sweep.demands[id].fail("it raised")
        assert json.loads(sweep.summary()["deepest"]) == [min(tied)]
