import itertools

import numpy as np

LARGEST_M = 2
SMALL = {"nodes": 5}
SETTINGS = [{"lr": 0.3, "T": 0.5, "nodes": 9}, {"lr": 0.1, "T": 2, "beta": 50, "nodes": 11}]


def loop(run, lr, T, beta, nodes):
    w = run.start[0]
    for _ in run:
        reach = np.sqrt(2 * T * (beta * run.value(w) + 18))
        low, high = w - reach, w + reach
        while True:
            width, spacing = high - low, (high - low) / (nodes - 1)
            places = np.array(list(itertools.product(range(nodes), repeat=run.m)))
            points = low + places * spacing
            energy = np.array([beta * run.value(x) + (x - w) @ (x - w) / (2 * T) for x in points])
            kept = places[energy < energy.min() + 16]
            first, last = kept.min(axis=0), kept.max(axis=0)
            enclosed = (first > 0).all() and (last < nodes - 1).all()
            if enclosed and (2 * (last - first + 2) >= nodes - 1).all():
                break
            high = np.where(last == nodes - 1, high + width, low + (last + 1) * spacing)
            low = np.where(first == 0, low - width, low + (first - 1) * spacing)
        w = w + lr * (np.average(points, axis=0, weights=np.exp(energy.min() - energy)) - w)
    return [w]
