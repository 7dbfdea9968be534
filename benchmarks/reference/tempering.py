import numpy as np

from benchmarks.reference.annealing import metropolis


def run(f, x, N, steps, rng, hot, cold, stride):
    ladder = np.geomspace(cold, hot, N)[None, :, None]
    values, strides = f.value(x), stride * np.sqrt(ladder / hot)
    for t in steps:
        x, values = metropolis(f, x, values, ladder, strides, rng)
        lower, upper = np.s_[:, t % 2 : -1 : 2], np.s_[:, t % 2 + 1 :: 2]
        gain = (1 / ladder[lower] - 1 / ladder[upper]) * (values[lower] - values[upper])
        swap = gain > -rng.standard_exponential(gain.shape)
        for array in (x, values):
            a, b = array[lower], array[upper]
            array[lower], array[upper] = np.where(swap, b, a), np.where(swap, a, b)
    return x
