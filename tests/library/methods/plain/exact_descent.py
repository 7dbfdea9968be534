import itertools

import numpy as np

SETTINGS = [{"lr": 0.3, "T": 0.5, "nodes": 9}, {"lr": 0.1, "T": 2, "beta": 50, "nodes": 11}]


def loop(run, lr, T, beta, nodes):
    def grid(low, high, count):
        places = np.array(list(itertools.product(range(count), repeat=run.m)))
        points = low + places * (high - low) / (count - 1)
        energy = [beta * run.value(x) + (x - w) @ (x - w) / (2 * T) for x in points]
        return places, points, np.array(energy)

    w = run.start[0]
    for _ in run:
        _, _, energy = grid(w - np.sqrt(36 * T), w + np.sqrt(36 * T), nodes)
        reach = np.sqrt(2 * T * (energy.min() + 18))
        low, high = w - reach, w + reach
        while True:
            width, spacing = high - low, (high - low) / (nodes - 1)
            places, points, energy = grid(low, high, nodes)
            kept = places[energy < energy.min() + 16]
            first, last = kept.min(axis=0), kept.max(axis=0)
            if (first == 0).any() or (last == nodes - 1).any():
                low, high = low - width * (first == 0), high + width * (last == nodes - 1)
            elif (2 * (last - first + 2) < nodes - 1).any():
                low, high = low + (first - 1) * spacing, low + (last + 1) * spacing
            else:
                break
        w = w + lr * (np.average(points, axis=0, weights=np.exp(energy.min() - energy)) - w)
    return [w]
