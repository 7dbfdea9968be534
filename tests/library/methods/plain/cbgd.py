import numpy as np
from scipy.special import softmax

SETTINGS = [{"lr": 0.3, "T": 0.5, "beta": 2}, {"lr": 1, "T": 0.01, "beta": 1e6}]


def loop(run, lr, T, beta):
    w, u = run.start[0], np.zeros(run.m)
    for _ in run:
        W = np.sqrt(T) * run.normal(run.N)
        S = [beta * run.value(w + u * T + Wk) + T * (u @ u) / 2 + u @ Wk for Wk in W]
        u = u + softmax(np.negative(S)) @ W / T
        w = w + lr * u * T
        u = (1 - lr) * u
    return [w]
