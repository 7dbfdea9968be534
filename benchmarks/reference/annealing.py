import numpy as np


def metropolis(f, x, values, temperature, stride, rng):
    proposals = x + stride * rng.standard_normal(x.shape)
    proposed = f.value(proposals)
    accepted = proposed < values + temperature * rng.standard_exponential(values.shape)
    return np.where(accepted, proposals, x), np.where(accepted, proposed, values)


def run(f, x, N, steps, rng, hot, cold, stride):
    values = f.value(x)
    for _, temperature in zip(steps, np.geomspace(hot, cold, len(steps)), strict=True):
        x, values = metropolis(f, x, values, temperature, stride * np.sqrt(temperature / hot), rng)
    return x
