import numpy as np


def run(f, x, N, steps, rng, lr, gamma, scoping, inner_lr, epsilon):
    w = x
    for t in steps:
        x = mu = w
        for _ in range(N):
            drift = f.gradient(x) + gamma * (1 + scoping) ** t * (x - w)
            x = (
                x
                - inner_lr * drift
                + np.sqrt(2 * inner_lr) * epsilon * rng.standard_normal(x.shape)
            )
            mu = 0.75 * mu + 0.25 * x
        w = w - lr * (w - mu)
    return w
