import numpy as np


def run(f, x, N, steps, rng, topology, pull, chi):
    v, best, lowest = np.zeros_like(x), x, np.inf
    ring, runs = (np.arange(N)[:, None] + [0, -1, 1]) % N, np.arange(len(x))[:, None]
    for _ in steps:
        values = f.value(x)
        best, lowest = np.where(values <= lowest, x, best), np.minimum(values, lowest)
        if topology == "ring":
            leaders = ring[np.arange(N), lowest[:, ring, 0].argmin(axis=2)]
        else:
            leaders = lowest.argmin(axis=1)
        own, social = rng.random(x.shape), rng.random(x.shape)
        v = chi * (v + pull * (own * (best - x) + social * (best[runs, leaders] - x)))
        moved = x + v
        x = moved.clip(f.low, f.high)
        v[x != moved] = 0
    return x
