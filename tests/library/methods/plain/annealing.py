import numpy as np

SETTINGS = [{"hot": 5, "cold": 0.1, "stride": 1.0}]


def metropolis(run, x, values, temperatures, hot, stride):
    kicks, lots = run.normal(run.N), run.uniform(run.N, size=1)[:, 0]
    for k, temperature in enumerate(temperatures):
        proposal = x[k] + stride * np.sqrt(temperature / hot) * kicks[k]
        value = run.value(proposal)
        if value < values[k] or lots[k] < np.exp((values[k] - value) / temperature):
            x[k], values[k] = proposal, value


def loop(run, hot, cold, stride):
    x, values = run.start, [run.value(point) for point in run.start]
    schedule = np.geomspace(hot, cold, run.steps)
    for t in run:
        metropolis(run, x, values, [schedule[t]] * run.N, hot, stride)
    return x
