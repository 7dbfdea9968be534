import numpy as np
from scipy.special import softmax

SETTINGS = [
    {"lr": 0.3, "T": 0.05, "beta": 0.3, "slices": 3, "full_ess": full_ess} for full_ess in (2, 20)
]


def loop(run, lr, T, beta, slices, full_ess):
    K, delta, w = slices, T / slices, run.start[0]
    b, A, mu = np.zeros((K, run.m)), np.zeros((K, run.m)), np.tile(w, (K, 1))
    for _ in run:
        xi = [np.sqrt(delta) * run.normal(run.N) for _ in range(K)]
        x, S = np.zeros((K + 1, run.N, run.m)) + w, np.zeros(run.N)
        for n in range(run.N):
            for k in range(K):
                u = b[k] + A[k] * (x[k, n] - mu[k])
                x[k + 1, n] = x[k, n] + u * delta + xi[k][n]
                S[n] += u @ u * delta / 2 + u @ xi[k][n]
            S[n] += beta * run.value(x[K, n])
        p = softmax(-S)
        trust = min((1 / (p @ p) - 1) / (full_ess - 1), 1)
        change = np.array([A[k] * (p @ x[k] - mu[k]) + p @ xi[k] / delta for k in range(K)])
        b = b + change.mean(axis=0) + trust * (change - change.mean(axis=0))
        for k in range(1, K):
            off = x[k] - p @ x[k]
            A[k] += trust * (p @ (off * xi[k])) / (delta * (p @ off**2))
            A[k] = np.clip(A[k], -1 / (T - k * delta), 1 / (k * delta))
        move = lr * (p @ x[K] - w)
        w, b = w + move, b - move / T
        mu = w + delta * (b.cumsum(axis=0) - b)
    return [w]
