import numpy as np


def run(f, x, N, steps, rng, lr, T, beta, slices, full_ess):
    (runs, _, m), K, delta = x.shape, slices, T / slices
    A, mu = np.zeros((K, runs, 1, m)), np.stack([x] * (K + 1))
    time = np.linspace(0, 1, K + 1).reshape(-1, 1, 1, 1)
    for _ in steps:
        xi = [np.sqrt(delta) * rng.standard_normal((runs, N, m)) for _ in range(K)]
        y, S = np.zeros((K + 1, runs, N, m)), np.zeros((runs, N, 1))
        for k in range(K):
            u = (mu[k + 1] - mu[k]) / delta + A[k] * y[k]
            S += np.vecdot(u, xi[k] + delta / 2 * u)[..., None]
            y[k + 1] = (1 + A[k] * delta) * y[k] + xi[k]
        S += beta * f.value(mu[K] + y[K])
        p = np.exp(S.min(1, keepdims=True) - S).mT
        p /= p.sum(2, keepdims=True)
        trust = np.minimum((1 / (p @ p.mT) - 1) / (full_ess - 1), 1)
        drift = p @ y
        for k in range(1, K):
            off = y[k] - drift[k]
            change = p @ (off * xi[k]) / (delta * np.maximum(p @ off**2, 1e-300))
            A[k] = np.clip(A[k] + trust * change, -1 / (T - k * delta), 1 / (k * delta))
        mu = mu + time * drift[K] + trust * (drift - time * drift[K])
        move = lr * (mu[K] - x)
        x, mu = x + move, mu + (1 - time) * move
    return x
