"""Paired comparisons. Runs of the same index meet the same instance from the same start."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optsweep.analysis.layout import arrange, default_series
from optsweep.analysis.models import Comparison, Pair
from optsweep.analysis.queries import SeriesQuery
from optsweep.analysis.selection import Selection
from optsweep.analysis.tuning import select
from optsweep.core.errors import SpecError
from optsweep.statistics.binomial import holm, mcnemar, paired_difference
from optsweep.statistics.tally import succeeded

LEVEL = 0.05
MOST_PAIRS = 20_000


def compare(sweep: Selection, query: SeriesQuery) -> Comparison:
    """Test every two cells that differ along `by` alone."""
    selection = select(sweep, query)
    by = default_series(selection, query.by)
    groups = arrange(selection, (by,))
    if (count := sum(math.comb(len(group.members), 2) for group in groups)) > MOST_PAIRS:
        cause = f"{count:,} pairs are over the limit of {MOST_PAIRS:,}; filter the cells"
        raise SpecError.at(("where",), cause)
    outcomes = _outcomes(selection)

    found: dict[tuple[int, int], dict[str, Any]] = {}
    for group in groups:
        ready = [member for member in group.members if member.id in outcomes]
        for first, second in itertools.combinations(ready, 2):
            # Two methods that both ignore an axis meet in each of its panels, for one test.
            found.setdefault(
                (id(first), id(second)),
                {"panel": group.title, "axes": group.fixed}
                | {"first": first.at(by), "second": second.at(by)}
                | {"first_cell": first.id, "second_cell": second.id}
                | _figures(outcomes[first.id], outcomes[second.id]),
            )

    adjusted = holm([pair["p_value"] for pair in found.values()])
    pairs = [
        Pair(**pair, p_holm=p, significant=p <= LEVEL)
        for pair, p in zip(found.values(), adjusted, strict=True)
    ]
    method = f"McNemar's exact test at {LEVEL:.0%}, with Holm's correction for {len(pairs):,}"
    notes = *selection.criterion_notes, method + (" pair" if len(pairs) == 1 else " pairs")
    return Comparison(
        title="Difference in success rate", by=by, pairs=pairs, **selection.caption(*notes)
    )


def _outcomes(selection: Selection) -> dict[str, NDArray[np.bool_]]:
    return {
        member.id: np.concatenate(
            [
                succeeded(runs.metrics, member.criterion, member.cell.landscape)
                for _, runs in batches
            ]
        )
        for member, batches in selection.sound().batches()
        if member.judgeable
    }


def _figures(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> dict[str, Any]:
    runs = min(len(first), len(second))
    _, only_second, only_first, both = np.bincount(
        2 * first[:runs] + second[:runs], minlength=4
    ).tolist()
    low, high = paired_difference(only_first, only_second, runs)
    return {
        "runs": runs,
        "first_rate": (both + only_first) / runs,
        "second_rate": (both + only_second) / runs,
        "only_first": only_first,
        "only_second": only_second,
        "difference": (only_first - only_second) / runs,
        "ci_low": low,
        "ci_high": high,
        "p_value": mcnemar(only_first, only_second),
    }
