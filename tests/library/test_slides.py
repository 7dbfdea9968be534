"""Cells of the slides' experiment against the counts of an independent implementation."""

from pathlib import Path

import pytest
from scipy.stats import fisher_exact

from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.planning.plan import plan
from optsweep.spec.reading import read_spec

SPEC = Path(__file__).parents[2] / "optsweep/reproductions/specs/slides-grids.yaml"
ENTRIES = plan(read_spec(SPEC.read_bytes())).entries


@pytest.mark.parametrize(
    ("method", "m", "N", "runs", "successes"),
    [
        ("sa_peds", 1, 4, 4000, 1249),
        ("sa_peds", 2, 16, 4000, 2490),
        ("sa_peds", 8, 16, 4000, 1794),
        ("peds", 1, 8, 4000, 1331),
        ("peds", 2, 64, 4000, 269),
        ("peds", 4, 32, 4000, 3),
        ("restart", 1, 16, 4000, 2088),
        ("restart", 2, 64, 4000, 488),
    ],
)
def test_success_counts(method, m, N, runs, successes):
    (cell,) = (e.cell for e in ENTRIES if (e.cell.method, e.axes["m"], e.cell.N) == (method, m, N))
    ours = int((run([Job(cell, 0, 1000)])[0].metrics["final_distance"] < 0.5).sum())
    assert fisher_exact([[ours, 1000 - ours], [successes, runs - successes]]).pvalue > 0.005
