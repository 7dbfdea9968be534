import numpy as np

from tests.library.methods.plain import EACH_OPTIMIZER, optimizer_step

#: Not symmetric: every particle follows one weighted mean.
OBLIQUE = [[0.5, 0.25, 0.125, 0.0625, 0.0625, 0.0]] * 6
SETTINGS = [
    *(setting | {"alpha": 0.5, "alpha_growth": 0.2} for setting in EACH_OPTIMIZER),
    {"projector": 3},
    {"projector": OBLIQUE},
]


def loop(run, optimizer, lr, alpha, alpha_growth, projector):
    if isinstance(projector, list):
        omega = np.array(projector)
    else:
        groups = 1 if projector == "mean" else projector
        size = run.N // groups
        omega = np.kron(np.eye(groups), np.full((size, size), 1 / size))
    x, change = run.start, optimizer_step(optimizer, lr)
    for t in run:
        gradients = np.array([run.gradient(point) for point in x])
        decay = (alpha + t * alpha_growth) * (np.eye(run.N) - omega) @ x
        x = x + change(omega @ gradients + decay)
    return x
