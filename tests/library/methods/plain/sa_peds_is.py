import numpy as np
from scipy.stats import norm

from benchmarks.reference.optimizers import optimizer_step
from tests.library.methods.plain import EACH_OPTIMIZER

SCHEDULE = {"sigma": 2, "shrink": 0.125}
SETTINGS = [
    *(setting | SCHEDULE for setting in EACH_OPTIMIZER),
    {"lr": 0.1, "fresh": 4, "min_ess": 0.9} | SCHEDULE,
    {"lr": 0.1, "fresh": 1, "min_ess": 0} | SCHEDULE,
]


def loop(run, optimizer, lr, sigma, shrink, fresh, min_ess):
    theta, change, window = run.start[0], optimizer_step(optimizer, lr), []

    def draw(count):
        points = theta + deviation * run.normal(count)
        return [(point, run.gradient(point), theta, deviation) for point in points]

    def weigh():
        logs = [
            (norm.logpdf(point, theta, deviation) - norm.logpdf(point, *source)).sum()
            for point, _, *source in window
        ]
        return np.exp(logs) / np.exp(logs).sum()

    for t in run:
        deviation = max(sigma - t * shrink, 0)
        new = draw(fresh)
        window = (window + new)[-run.N :]
        if deviation == 0:
            direction = new[0][1]
        else:
            if 1 / (weigh() ** 2).sum() < min_ess * run.N:
                window = draw(run.N - fresh) + new
            direction = weigh() @ [gradient for _, gradient, *_ in window]
        theta = theta - change(direction, t)
    return [theta]
