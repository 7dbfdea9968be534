import numpy as np


def run(f, x, N, steps, rng, lr, T, beta, dt, warm_start):
    w = x
    for _ in steps:
        x, total = x if warm_start else w, np.zeros_like(w)
        for _ in range(N):
            drift = beta * f.gradient(x) + (x - w) / T
            x = x - dt * drift + np.sqrt(2 * dt) * rng.standard_normal(x.shape)
            total += x
        w = w + lr * (total / N - w)
    return w
