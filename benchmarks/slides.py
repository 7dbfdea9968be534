"""The slides' whole experiment through the service, and again with adaptive repeats.

    python -m benchmarks.slides

It uses the usual data folder, so cells that are already there are reused. The counts are compared
with slides_reference.csv, which comes from an independent implementation of the same spec.
"""

import time
from pathlib import Path

import pandas as pd
from scipy import stats

from benchmarks.harness import SLIDES, row, table
from optsweep import Client


def timed(client, **changes):
    began = time.perf_counter()
    sweep = client.submit(SLIDES, **changes).wait()
    return sweep, time.perf_counter() - began


def agreement(cells):
    reference = pd.read_csv(Path(__file__).with_name("slides_reference.csv"))
    both = cells.merge(reference, on=["method", "m", "N"], suffixes=("", "_reference"))
    p = pd.Series(
        stats.fisher_exact(
            [
                [cell.successes, cell.runs - cell.successes],
                [cell.successes_reference, cell.runs_reference - cell.successes_reference],
            ]
        ).pvalue
        for cell in both.itertuples()
    )
    table("Counts against the reference", "cells", "least p", "p < 0.05", "p < 0.05 / cells")
    row(len(p), f"{p.min():.4f}", (p < 0.05).sum(), (p < 0.05 / len(p)).sum())


def main():
    with Client.local() as client:
        fixed, seconds = timed(client)
        agreement(fixed.cells())
        widest = (fixed.cells().eval("ci_high - ci_low")).max()
        sweeps = {
            "fixed": (fixed, seconds),
            "adaptive": timed(client, runs={"max": 2000, "ci_width": widest}, seed=1),
        }
        table("Repeats", "", "runs", "reused", "widest interval", "CPU seconds", "wall seconds")
        for name, (sweep, wall) in sweeps.items():
            cells = sweep.cells()
            width, cpu = cells.eval("ci_high - ci_low").max(), cells["cpu_seconds"].sum()
            counts = f"{sweep.runs_done:,}", f"{sweep.runs_reused:,}"
            row(name, *counts, f"{width:.4f}", f"{cpu:.0f}", f"{wall:.0f}")


if __name__ == "__main__":
    main()
