import numpy as np


def run(f, x, N, steps, rng, lr, T, beta):
    runs, _, m = x.shape
    u = np.zeros_like(x)
    for _ in steps:
        W = np.sqrt(T) * rng.standard_normal((runs, N, m))
        S = beta * f.value(x + u * T + W) + W @ u.mT
        weights = np.exp(S.min(1, keepdims=True) - S)
        u = u + weights.mT @ W / (T * weights.sum(1, keepdims=True))
        x = x + lr * T * u
        u = (1 - lr) * u
    return x
