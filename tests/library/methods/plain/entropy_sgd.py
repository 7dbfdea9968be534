import numpy as np

SETTINGS = [{"lr": 0.7, "gamma": 2, "scoping": 0.05, "inner_lr": 0.02, "epsilon": 0.3}]


def loop(run, lr, gamma, scoping, inner_lr, epsilon):
    w = run.start[0]
    for _ in run:
        x = mu = w
        for _ in range(run.N):
            kick = np.sqrt(2 * inner_lr) * epsilon * run.normal()[0]
            x = x - inner_lr * (run.gradient(x) + gamma * (x - w)) + kick
            mu = 0.75 * mu + 0.25 * x
        w = w - lr * (w - mu)
        gamma *= 1 + scoping
    return [w]
