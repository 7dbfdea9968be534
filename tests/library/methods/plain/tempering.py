import numpy as np

from tests.library.methods.plain.annealing import metropolis

SETTINGS = [{"hot": 5, "cold": 0.1, "stride": 1.0}]


def loop(run, hot, cold, stride):
    x, values = list(run.start), [run.value(point) for point in run.start]
    ladder = np.geomspace(cold, hot, run.N)
    for t in run:
        metropolis(run, x, values, ladder, hot, stride)
        pairs = range(t % 2, run.N - 1, 2)
        for k, (lot,) in zip(pairs, run.uniform(len(pairs), size=1), strict=True):
            if lot < np.exp((1 / ladder[k] - 1 / ladder[k + 1]) * (values[k] - values[k + 1])):
                x[k], x[k + 1], values[k], values[k + 1] = x[k + 1], x[k], values[k + 1], values[k]
    return x
