"""What optsweep records of each run, in plain NumPy. Nothing is stored."""

import copy

import numpy as np

from optsweep.runs import TARGETS


class Recorded:
    """Stands for a function, and notes best values, first hits of the targets, and checkpoints."""

    def __init__(self, f, evaluations, checkpoints, population):
        self.f, self.low, self.high, runs = f, f.low, f.high, len(f.shift)
        self.rows, self.points = slice(None), slice(None if population else 1)
        self.spent, self.best = np.zeros(runs), np.full(runs, np.inf)
        self.reached, self.hits = np.zeros(runs, int), np.zeros((runs, len(TARGETS) + 1))
        self.due, self.trajectory = list(np.linspace(evaluations, 0, checkpoints)), []

    def of(self, rows):
        some = copy.copy(self)
        some.f, some.rows = self.f.of(rows), rows
        return some

    def value(self, x):
        values = self.f.value(x)
        self.note(x, values)
        return values

    def gradient(self, x):
        inner = self.f.inner(x)
        self.note(x, self.f.f(inner))
        return self.f.outer(self.f.df(inner))

    def note(self, x, values):
        rows = self.rows
        self.spent[rows] += x.shape[1]
        low = values[..., 0].min(1)
        if (low < self.best[rows]).any():
            self.best[rows] = np.fmin(self.best[rows], low)
            reached = np.searchsorted(-TARGETS, -self.best, "right")
            new = np.flatnonzero(reached > self.reached)
            # The targets that a run passed on the way can be filled in afterwards.
            self.hits[new, reached[new]], self.reached[:] = self.spent[new], reached
        while self.due and self.spent[0] >= self.due[-1]:
            self.due.pop()
            self.checkpoint(x[:, self.points])

    def checkpoint(self, x):
        values, offsets = self.f.value(x)[..., 0], x - self.f.shift
        lowest = np.arange(len(x)), values.argmin(1)
        distance = np.sqrt(np.vecdot(offsets, offsets).min(1))
        self.trajectory.append(
            (self.spent.copy(), self.best.copy(), values[lowest], distance, x[..., :2][lowest])
        )
