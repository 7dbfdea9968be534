"""Choose where along an axis to spend the next runs, to close in on a rate's first crossing.

A coarse scan finds a value on each side. Then a curve fitted between them names the two values that
are close enough together and quickest to tell from the level, and their runs grow until they are.
"""

import math

import numpy as np

from optsweep.core.arrays import Array
from optsweep.spec.tune_and_threshold import Threshold
from optsweep.statistics.crossing import Rates, is_narrow

_SCAN_RUNS, _FIRST_RUNS = 16, 32
#: The candidates within an interval of the width asked for.
_STEPS = 8
#: The normal quantile at which a cell is sure, with a little to spare.
_SURE = 2.3


def candidates(rule: Threshold, whole: bool) -> Array:
    """They are in even ratios. A range that holds 0 comes within 1e-4 of its size of that."""
    near, far = sorted([abs(rule.start), abs(rule.to)])
    if rule.start * rule.to <= 0:
        near = 1 if whole else far * 1e-4
    count = _STEPS * (math.log(far) - math.log(near)) / (2 * math.atanh(rule.precision))
    sizes = np.geomspace(near, far, min(math.ceil(count) + 1, 50_000))
    digits = 2 - math.floor(math.log10(rule.precision))
    sizes = sizes.round() if whole else np.char.mod(f"%.{digits}g", sizes).astype(float)
    values = np.unique([*-sizes, 0, *sizes, rule.start, rule.to])
    return values[(rule.start <= values) & (values <= rule.to)]


def wanted(
    values: Array, rates: Rates, rule: Threshold, whole: bool, most: int
) -> dict[float, int]:
    """Return the runs that some of the `values` should have next: none, once the search is over."""
    runs = dict(zip(rates.values.tolist(), rates.runs.tolist(), strict=True))
    if not runs:
        return dict.fromkeys(_scan(values, 1), min(_SCAN_RUNS, most))
    least = _FIRST_RUNS
    if rates.flips:
        first, last = rates.flips[0]
        least = max(rates.runs[first + 1 : last].sum() // 6, least)
        chosen = _closing_in(values, rates, rule, whole, most)
        more = {value: max(runs.get(value, 0) * 3 // 2, least) for value in chosen}
        more |= {value: 2 * runs[value] for value in _suspects(rates)}
    else:
        more = {value: 2 * runs[value] for value in _undecided(rates, most)}
        more = more or dict.fromkeys(_overlooked(values, rates), _SCAN_RUNS)
    more = {value: min(-(-int(count) // 8) * 8, most) for value, count in more.items()}
    return {value: count for value, count in more.items() if count > runs.get(value, 0)}


def _scan(values: Array, fineness: int) -> list[float]:
    """Return values about a factor of 4 apart, and `fineness` times as many."""
    unit = np.abs(values[values != 0]).min()
    places = np.sign(values) * np.log(np.maximum(np.abs(values) / unit, 1))
    gaps = fineness * min(max(math.ceil(np.ptp(places) / math.log(4)), 4), 12)
    marks = np.linspace(places[0], places[-1], gaps + 1)[1:-1, None]
    return np.unique(values[[0, *np.abs(places - marks).argmin(axis=1), -1]]).tolist()


def _undecided(rates: Rates, most: int) -> list[float]:
    """Return the cell that is likeliest to prove to be on each side that has none yet."""
    open_ = np.flatnonzero((rates.sides == 0) & (rates.runs < most))
    tails = [
        tail for side, tail in ((-1, rates.below), (1, rates.above)) if side not in rates.sides
    ]
    return [rates.values[open_[tail[open_].argmin()]].item() for tail in tails if open_.size]


def _overlooked(values: Array, rates: Rates) -> list[float]:
    """Look between the scan's values, then beside the nearest to the level, for a peak."""
    finer = [value for value in _scan(values, 2) if value not in rates.values]
    if finer:
        return finer
    distances = np.abs(rates.successes / rates.runs - rates.level)
    if not np.ptp(distances) or len(distances) > len(_scan(values, 2)) + 4:
        return []
    around = np.clip(distances.argmin() + np.arange(-1, 2), 0, len(distances) - 1)
    places = values.searchsorted(rates.values[around]).clip(max=len(values) - 1)
    return [v for v in values[(places[1:] + places[:-1]) // 2].tolist() if v not in rates.values]


def _suspects(rates: Rates) -> list[float]:
    """Return the cells outside the interval that look as if the rate crossed back there."""
    first, last = rates.flips[0]
    places = np.arange(len(rates.runs))
    expected = np.where(places < first, rates.sides[first], rates.sides[last])
    contrary = np.where(expected > 0, rates.below, rates.above) <= 0.25
    outside = (places < first) | (places > last)
    return rates.values[outside & contrary & (rates.sides == 0) & (rates.runs < 256)].tolist()


def _closing_in(
    values: Array, rates: Rates, rule: Threshold, whole: bool, most: int
) -> list[float]:
    low, high = rates.values[list(rates.flips[0])]
    if is_narrow(low, high, rule.precision, whole):
        return []
    values = np.union1d(values[(low < values) & (values < high)], [low, high])
    runs = np.zeros(len(values))
    tried = np.isin(rates.values, values)
    runs[values.searchsorted(rates.values[tried])] = rates.runs[tried]

    place, slope = rates.fit()
    past = rates.shares(values) - place
    past[[0, -1]] = -1, 1
    expected = (1 + np.tanh(rates.odds(slope * past) / 2)) / 2
    needed = _SURE**2 * rule.rate * (1 - rule.rate) / np.maximum((expected - rule.rate) ** 2, 1e-18)
    # Until much is spent, the fit may be too rough to give up on a value.
    hopeful = (runs < most) & (needed <= (1.5 if runs.sum() > most else np.inf) * most)
    costs = np.where(hopeful, np.maximum(needed - runs, runs / 2), np.inf)
    costs[[0, -1]] = 0

    before = np.flatnonzero((past < 0) & (costs < np.inf))[-4 * _STEPS :, None]
    after = np.flatnonzero((past >= 0) & (costs < np.inf))[: 4 * _STEPS]
    narrow = is_narrow(values[before], values[after], rule.precision, whole)
    totals = np.where(narrow, costs[before] + costs[after], np.inf)
    i, j = np.unravel_index(totals.argmin(), totals.shape) if narrow.any() else (-1, 0)
    return [value for value in values[[before[i, 0], after[j]]].tolist() if low < value < high]
