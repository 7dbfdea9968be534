import numpy as np


def run(f, x, N, steps, rng, share, T_max):
    runs, _, m = x.shape
    n = 1 + share * (N - 1)
    c = (n + 2) / (m + n + 5)
    T, path = np.full((runs, 1, 1), T_max), np.zeros_like(x)
    for _ in steps:
        samples = x + np.sqrt(T) * rng.standard_normal((runs, N, m))
        values = f.value(samples)
        below, beta = values.min(1, keepdims=True) - values, np.ones_like(T)
        for jump in 2 ** (128 / 2.0 ** np.arange(12)):
            weights = np.exp(beta * below)
            even = weights.sum(1, keepdims=True) ** 2 > n * (weights.mT @ weights)
            beta *= np.where(even, jump, 1 / jump)
        weights = np.exp(beta * below)
        move = (weights.mT @ samples / weights.sum(1, keepdims=True)).clip(f.low, f.high) - x
        x, path = x + move, (1 - c) * path + np.sqrt(c * (2 - c) * n / T) * move
        T = T * np.exp(c * (path @ path.mT / m - 1))
        T = np.where((beta > 2.0**255) | (1e-20 * T_max > T), T_max, np.minimum(T, T_max))
    return x
