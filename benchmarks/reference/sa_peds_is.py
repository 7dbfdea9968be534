import numpy as np

from benchmarks.reference.optimizers import optimizer_step


def run(f, x, N, steps, rng, optimizer, lr, sigma, shrink, fresh, min_ess):
    (runs, _, m), change = x.shape, optimizer_step(optimizer, lr)
    (points, gradients), log_q = np.zeros((2, runs, N, m)), np.full((runs, N), np.inf)

    def draw(rows, slots, theta, deviation):
        z, places = rng.standard_normal((len(rows), len(slots), m)), np.ix_(rows, slots)
        points[places] = drawn = theta[rows] + deviation * z
        gradients[places] = f.of(rows).gradient(drawn)
        log_q[places] = -np.vecdot(z, z) / 2 - m * np.log(deviation)

    for t in steps:
        deviation = max(sigma - t * shrink, 0)
        if deviation == 0:
            x = x - change(f.gradient(x), t)
            continue
        by_age = (t * fresh + np.arange(N)) % N
        draw(np.arange(runs), by_age[:fresh], x, deviation)
        offsets = points - x
        logs = -np.vecdot(offsets, offsets) / (2 * deviation**2) - log_q
        weights = np.exp(logs - logs.max(1, keepdims=True))
        weights /= weights.sum(1, keepdims=True)
        stale = np.flatnonzero(np.vecdot(weights, weights) * min_ess * N > 1)
        if len(stale) and fresh < N:
            draw(stale, by_age[fresh:], x, deviation)
            weights[stale] = 1 / N
        x = x - change(weights[:, None] @ gradients, t)
    return x
