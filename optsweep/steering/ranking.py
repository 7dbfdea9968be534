"""Say which of a tuning's settings did better."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from optsweep.core.arrays import Array, Mask
from optsweep.spec.tune_and_threshold import Aim
from optsweep.statistics.quantiles import median
from optsweep.steering.outcome import Outcome

#: A setting's outcome on each of the problems that are tuned together.
Record = Sequence[Outcome]

#: After this many successes, the values of failures count half as much.
_TELLING = 16
#: One setting beats another if it is ahead in this share of so many resamples of their runs.
_CLEARLY, _RESAMPLES = 0.8, 200


def losses(records: Sequence[Record], aim: Aim) -> Array:
    """Return each setting's mean loss. Ranks make problems of any scale count alike.

    Misses are ranked by their values, which so guide the search while nothing succeeds.
    """
    sizes = [len(record[0].value) for record in records]
    total = np.zeros(sum(sizes))
    for outcomes in zip(*records, strict=True):
        pooled = Outcome.joined(outcomes)
        met = _met(pooled, aim)
        loss = (~met).astype(float)
        if aim == "ert":
            loss[met] = _shares(pooled.cost[met]) * met.mean()
            loss[~met] += met.mean() + _shares(pooled.value[~met]) * (~met).mean()
        else:
            loss[~met] += _scores(pooled.value[~met]) / (1 + met.sum() / _TELLING)
        total += loss
    return np.add.reduceat(total, np.cumsum([0, *sizes[:-1]])) / sizes / len(records[0])


def best_first(records: Sequence[Record], aim: Aim) -> list[int]:
    """Order settings by the aim itself, and those that tie by their losses."""
    scores = np.array([_score(record, aim) for record in records])
    return np.lexsort([losses(records, aim), scores]).tolist()


def beats(challenger: Record, holder: Record, aim: Aim) -> bool:
    """Whether the challenger is clearly ahead. If neither ever succeeds, their gaps decide."""
    if not any(_met(outcome, aim).any() for outcome in (*challenger, *holder)):
        aim = "final_gap"
    ahead = _resampled(challenger, aim) < _resampled(holder, aim)
    return bool(ahead.mean() >= _CLEARLY)


def _resampled(record: Record, aim: Aim) -> Array:
    """Settings that met the same instances draw the same ones, which pairs their scores."""
    runs = len(record[0].value)
    draws = np.random.default_rng(0).integers(runs, size=(_RESAMPLES, len(record), runs))
    return np.array([_score(list(map(Outcome.at, record, rows)), aim) for rows in draws])


def _met(outcome: Outcome, aim: Aim) -> Mask:
    if aim == "final_gap":
        return np.zeros_like(outcome.success)
    return outcome.reached if aim == "ert" else outcome.success


def _score(record: Record, aim: Aim) -> float:
    """Lower is better."""
    if aim == "success_rate":
        return -float(np.mean([outcome.success.mean() for outcome in record]))
    if aim == "final_gap":
        middles = np.array([median(outcome.value) for outcome in record])
        return float(np.mean(np.sign(middles) * np.log1p(np.abs(middles) * 1e12)))
    if not any(outcome.reached.any() for outcome in record):
        return np.inf  # To fail sooner is no merit.
    # Half a success keeps a problem that is never solved from hiding the others.
    runtimes = [outcome.cost.sum() / max(outcome.reached.sum(), 0.5) for outcome in record]
    return float(np.mean(np.log(runtimes)))


def _scores(values: Array) -> Array:
    """Return about the spread of `_shares`, but with the very best set further apart."""
    scores = ndtri(_shares(values))
    finite = values[np.isfinite(values)]
    if len(finite) and finite.min() > 0:
        logs = np.log(np.minimum(values, np.quantile(finite, 0.8)))
        scores = (scores + 2 * (logs - logs.mean()) / (logs.std() + 1e-12)) / 3
    return 0.28 * scores


def _shares(values: Array) -> Array:
    return (rankdata(values) - 0.5) / max(len(values), 1)
