"""When a search of CMA-ES has stalled: the criteria of Hansen (2009), without keeping a history.

They follow the `level` of each generation, which is the weighted mean of its better values.
"""

import math

import numpy as np

from optsweep.protocol import Array, Mask, Problem, State, fused, kernels


def unstalled(state: State) -> State:
    zero = 0 * state.sigma
    return state.replace(level=zero, record=zero + np.inf, calm=zero, idle=zero)


@fused
def _still(level: Array, before: Array, resolution: Array, squared: Array, width: Array) -> tuple:
    """Return whether the level or x stood still, and whether x leapt far beyond the box."""
    move = np.sqrt(squared) / width
    tolerance = 10 * resolution + 1e-14 * abs(level)
    return (abs(level - before) <= tolerance) | (move < 1e-12), ~(move < 1000)


@fused
def _count(level: Array, record: Array, still: Array, calm: Array, idle: Array) -> tuple:
    """Return the lowest level, and the generations in a row that were still, or set no record."""
    return np.minimum(level, record), still * (calm + 1), np.where(level < record, 0, idle + 1)


@fused
def _done(calm: Array, idle: Array, lost: Mask, left: Array, patience: Array, t: Array) -> Mask:
    return (calm >= 10 + patience) | (idle >= 120 + patience + t / 5) | lost | (left <= t)


def watched(before: State, state: State, level: Array, problem: Problem) -> State:
    """Set `done` where a search has long been still or idle, is lost, or has had its time."""
    s = state
    m = problem.m
    lam = s.size
    t = s.t + 1
    moved = kernels.squared_distance(s.x, before.x)
    width = problem.high - problem.low
    still, lost = _still(level, s.level, problem.resolution, moved, width)
    record, calm, idle = _count(level, s.record, still, s.calm, s.idle)
    if t % 10 == 0:  # A pivot this small has few true digits.
        pivots = np.diagonal(s.A, 0, 1, 2) ** 2 / np.diagonal(s.C, 0, 1, 2)
        lost = np.maximum(lost, (pivots < 1e-12).any(axis=1)[:, None, None])
    generations = np.minimum(s.allowed / lam, 100 + 150 * (m + 3) ** 2 / math.sqrt(lam))
    done = _done(calm, idle, lost, generations, 30 * m / lam, t)
    return s.replace(level=level, record=record, calm=calm, idle=idle, done=done)
