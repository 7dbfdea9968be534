import numpy as np


def optimizer_step(optimizer, lr):
    """Return a function from step t's direction to what is subtracted from x."""
    first = second = 0

    def adam(direction, t):
        nonlocal first, second
        first = 0.9 * first + 0.1 * direction
        second = 0.999 * second + 0.001 * direction**2
        scale = np.sqrt(second / (1 - 0.999 ** (t + 1))) + 1e-8
        return lr / (1 - 0.9 ** (t + 1)) * first / scale

    def momentum(direction, t):
        nonlocal first
        first = 0.9 * first + direction
        return lr * first

    return {"adam": adam, "momentum": momentum, "sgd": lambda d, t: lr * d}[optimizer]
