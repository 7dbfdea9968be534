import numpy as np
from scipy.special import softmax

SETTINGS = [{"share": 0.25, "T_max": 4}, {"share": 0.6, "T_max": 100}]


def loop(run, share, T_max):
    w, T, p = run.start[0], T_max, np.zeros(run.m)
    n = 1 + share * (run.N - 1)
    c = (n + 2) / (run.m + n + 5)
    for _ in run:
        X = w + np.sqrt(T) * run.normal(run.N)
        f = np.array([run.value(x) for x in X])
        low, high = -64, 64
        while high - low > 1 / 8:
            middle = (low + high) / 2
            too_even = 1 / (softmax(-(2**middle) * f) ** 2).sum() > n
            low, high = (middle, high) if too_even else (low, middle)
        move = np.clip(softmax(-(2 ** ((low + high) / 2)) * f) @ X, run.low, run.high) - w
        w, p = w + move, (1 - c) * p + np.sqrt(c * (2 - c) * n / T) * move
        T = min(T * np.exp(c * (p @ p / run.m - 1)), T_max) if low < 63 else T_max
    return [w]
