"""Intervals and tests for counts of successes."""

import math
from collections.abc import Sequence

#: The 97.5% quantile of the standard normal.
Z = 1.959963984540054


def wilson(successes: int, runs: int) -> tuple[float, float]:
    """Return the 95% Wilson interval of a success rate. With no runs it is (0, 1)."""
    centre = successes + Z**2 / 2
    half = Z * math.sqrt(successes * (runs - successes) / max(runs, 1) + Z**2 / 4)
    low = (centre - half) / (runs + Z**2) if successes else 0.0
    high = (centre + half) / (runs + Z**2) if successes < runs else 1.0
    return low, high


def mcnemar(only_first: int, only_second: int) -> float:
    """Return the exact two-sided p-value, from the pairs in which just one method succeeded."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false finding among them stays at the level."""
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(floor, 1.0)
    return adjusted


def paired_difference(only_first: int, only_second: int, pairs: int) -> tuple[float, float]:
    """Return Agresti and Min's 95% interval for the first success rate less the second."""
    n = pairs + 2
    lead = only_first - only_second
    half = Z * math.sqrt(only_first + only_second + 1 - lead**2 / n) / n
    return max(lead / n - half, -1.0), min(lead / n + half, 1.0)
