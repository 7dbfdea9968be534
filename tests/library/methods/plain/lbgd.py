import numpy as np

SETTINGS = [{"lr": 0.3, "T": 0.5, "dt": 0.004, "warm_start": warm} for warm in (False, True)]


def loop(run, lr, T, beta, dt, warm_start):
    w = x = run.start[0]
    for _ in run:
        x, chain = x if warm_start else w, []
        for _ in range(run.N):
            x = x - dt * (beta * run.gradient(x) + (x - w) / T) + np.sqrt(2 * dt) * run.normal()[0]
            chain.append(x)
        w = w + lr * (np.mean(chain, axis=0) - w)
    return [w]
