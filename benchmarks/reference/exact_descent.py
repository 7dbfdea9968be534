import numpy as np


def run(f, x, N, steps, rng, lr, T, beta, nodes):
    """One grid of fixed reach a step: the least that the method's moving grid can cost."""
    m = x.shape[2]
    offsets = 6 * np.sqrt(T) * (np.indices([nodes] * m).reshape(m, -1).T * 2 / (nodes - 1) - 1)
    distance = (offsets**2).sum(1, keepdims=True) / (2 * T)
    for _ in steps:
        energy = beta * f.value(x + offsets) + distance
        weights = np.exp(energy.min(1, keepdims=True) - energy)
        x = x + lr * (weights.mT @ offsets) / weights.sum(1, keepdims=True)
    return x
