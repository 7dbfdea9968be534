"""How two cells are compared by each metric, run against run."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optsweep.analysis.cell_result import CellResult
from optsweep.analysis.metrics import METRICS
from optsweep.core.arrays import Array
from optsweep.runs import Runs
from optsweep.statistics.paired import mean_interval, runtime_scores, signed_ranks
from optsweep.statistics.quantiles import worst_if_nan
from optsweep.statistics.tally import succeeded

#: As in the field's tables, a smaller gap than this is no better.
_SOLVED = 1e-8
#: The runs of a batch share one timing, so its noise does not average out over them.
_TIMING_NOISE = 2


class Sample(NamedTuple):
    """A cell's numbers, with a column for each run."""

    member: CellResult
    numbers: Array


class Pairing(NamedTuple):
    """A paired test of a metric.

    Attributes:
        of_each_run, of_all_runs: as in a `Metric`, but always with an interval.
        scores: one for each pair of runs, which is above 0 if it speaks for a higher first figure.
        ties: the differences that do not count, in words.
    """

    test: str
    of_each_run: Callable[[CellResult, Runs, float], Array]
    of_all_runs: Callable[[CellResult, Array], tuple[float, ...]]
    scores: Callable[[Sample, Sample], Array]
    ties: tuple[str, ...] = ()


def _successes(member: CellResult, runs: Runs, weight: float) -> Array:
    return succeeded(runs.metrics, member.criterion, member.cell.landscape).astype(float)


def _costs(member: CellResult, runs: Runs, weight: float) -> Array:
    return runs.metrics["evaluations"] + float(weight) * runs.metrics["gradients"]


def _recorded(name: str) -> Callable[[CellResult, Runs, float], Array]:
    return lambda member, runs, weight: runs.metrics[name].astype(float)


def _mean(member: CellResult, numbers: Array) -> tuple[float, ...]:
    return mean_interval(numbers)


def _differences(first: Sample, second: Sample) -> Array:
    return first.numbers - second.numbers


def _time_differences(first: Sample, second: Sample) -> Array:
    shorter, longer = np.sort([first.numbers, second.numbers], axis=0)
    return np.where(longer >= _TIMING_NOISE * shorter, _differences(first, second), 0)


def _runtime_scores(first: Sample, second: Sample) -> Array:
    return runtime_scores(first.numbers, second.numbers)


def _ranked_gaps(first: Sample, second: Sample) -> Array:
    solved = max(_solved_gap(first.member), _solved_gap(second.member))
    return signed_ranks(np.maximum(_gaps(first), solved), np.maximum(_gaps(second), solved))


def _gaps(sample: Sample) -> Array:
    assert sample.member.minimum is not None
    return worst_if_nan(sample.numbers) - sample.member.minimum


def _ranked_values(first: Sample, second: Sample) -> Array:
    minimum = first.member.minimum
    if minimum is None or minimum != second.member.minimum or first.member.wrong_minimum:
        return signed_ranks(worst_if_nan(first.numbers), worst_if_nan(second.numbers))
    return _ranked_gaps(first, second)


def _solved_gap(member: CellResult) -> float:
    return max(_SOLVED * min(member.cell.landscape.unit, 1), member.cell.stop_gap or 0)


def _of_rate(of_each_run: Callable[[CellResult, Runs, float], Array]) -> Pairing:
    return Pairing("McNemar's exact test", of_each_run, _mean, _differences)


def _of_mean(of_each_run: Callable[[CellResult, Runs, float], Array]) -> Pairing:
    return Pairing("A paired permutation test of the mean", of_each_run, _mean, _differences)


def _of_median(name: str, scores: Callable[[Sample, Sample], Array]) -> Pairing:
    ties = "Runs that both end at the minimum, or within the gap at which they stop, count as a tie"
    metric = METRICS[name]
    test = "Wilcoxon's signed-rank test"
    return Pairing(test, metric.of_each_run, metric.of_all_runs, scores, (ties,))


PAIRINGS = {
    "success_rate": _of_rate(_successes),
    "ert": Pairing(
        "A paired permutation test of the ERT",
        METRICS["ert"].of_each_run,
        METRICS["ert"].of_all_runs,
        _runtime_scores,
    ),
    "final_gap": _of_median("final_gap", _ranked_gaps),
    "final_value": _of_median("final_value", _ranked_values),
    "steps": _of_mean(_recorded("steps")),
    "evaluations": _of_mean(_costs),
    "cpu_seconds": _of_mean(_recorded("cpu_seconds"))._replace(
        scores=_time_differences,
        ties=(f"Times within a factor of {_TIMING_NOISE} count as a tie, since timings are noisy",),
    ),
    "divergence_rate": _of_rate(_recorded("diverged")),
}
