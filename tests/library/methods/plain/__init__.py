"""Each batched method again, as a plain loop over one run, sharing only the noise with the engine.

A module is named after its method. It has `SETTINGS`, a list of grids to try, and
`loop(run, **params)`, which returns the final points, (points, m).
"""

import numpy as np

from optsweep.catalogue import function_of
from optsweep.engine.batch import start_points
from optsweep.engine.landscape import Instances
from optsweep.engine.noise import Noise, Purpose

FUNCTION = {"name": "rastrigin", "shift": 0.3, "params": {"A": 0.5}}


class PlainRun:
    """One run on `FUNCTION`, which is mild enough that rounding errors do not grow much."""

    def __init__(self, cell, index, population):
        lanes = np.full(8, index, np.uint64)
        instances = Instances(function_of(cell.landscape), cell.landscape, cell.seed, lanes)
        self.m, self.N, self.steps = cell.landscape.m, cell.N, cell.steps
        self.low, self.high = cell.landscape.bounds
        self.start = start_points(cell, instances, cell.N if population else None)[0].copy()
        self.evaluations = self.gradients = 0
        self._noise = Noise(cell.seed, lanes, self.m, Purpose.METHOD)

    def peek(self, x):
        return sum(0.5 + (v - 0.3) ** 2 - 0.5 * np.cos(2 * np.pi * (v - 0.3)) for v in x)

    def value(self, x):
        self.evaluations += 1
        return self.peek(x)

    def gradient(self, x):
        self.gradients += 1
        return np.array([2 * (v - 0.3) + np.pi * np.sin(2 * np.pi * (v - 0.3)) for v in x])

    def __iter__(self):
        """Count the steps, and move the noise along with them."""
        for t in range(self.steps):
            self._noise.begin(t + 1)
            yield t

    def normal(self, count=1, size=0):
        return self._noise.normal(count=count, size=size)[0].copy()

    def uniform(self, count=1, size=0):
        return self._noise.uniform(count=count, size=size)[0].copy()


def optimizer_step(optimizer, lr):
    """Return a function from a direction to the change in x."""
    first = second = count = 0

    def change(direction):
        nonlocal first, second, count
        count += 1
        if optimizer == "sgd":
            return -lr * direction
        if optimizer == "momentum":
            first = 0.9 * first + direction
            return -lr * first
        first = 0.9 * first + 0.1 * direction
        second = 0.999 * second + 0.001 * direction**2
        return -lr * first / (1 - 0.9**count) / (np.sqrt(second / (1 - 0.999**count)) + 1e-8)

    return change


EACH_OPTIMIZER = [{"optimizer": name, "lr": 0.01} for name in ("sgd", "momentum", "adam")]
