from tests.library.methods.plain import EACH_OPTIMIZER, optimizer_step

SETTINGS = [setting | {"sigma": 2, "shrink": 0.15} for setting in EACH_OPTIMIZER]


def loop(run, optimizer, lr, sigma, shrink):
    theta, change = run.start[0], optimizer_step(optimizer, lr)
    for t in run:
        samples = theta + max(sigma - t * shrink, 0) * run.normal(run.N)
        theta = theta + change(sum(run.gradient(sample) for sample in samples) / run.N)
    return [theta]
