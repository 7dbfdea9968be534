import numpy as np


def run(f, x, N, steps, rng, batch, partial, alpha, alpha_growth, alpha_max, **moving):
    runs, queue = np.arange(len(x))[:, None], np.empty((len(x), 0), int)
    for _ in steps:
        chosen = np.s_[:]
        if batch < N:
            if queue.shape[1] < batch:
                queue = np.hstack([queue, rng.random((len(x), N, 1))[..., 0].argsort()])
            chosen, queue = (runs, queue[:, :batch]), queue[:, batch:]
        values = f.value(some := x[chosen])
        weights = np.exp(-alpha * (values - values.min(axis=1, keepdims=True)))
        consensus = (weights.mT @ some) / weights.sum(axis=1, keepdims=True)
        if batch < N and partial:
            x[chosen] = move(some, consensus, rng, **moving)
        else:
            x = move(x, consensus, rng, **moving)
        alpha = min(alpha * (1 + alpha_growth), alpha_max)
    return x


def move(x, consensus, rng, diffusion, lam, dt, sigma):
    offset = x - consensus
    scale = np.linalg.norm(offset, axis=2, keepdims=True) if diffusion == "isotropic" else offset
    return x - lam * dt * offset + sigma * np.sqrt(dt) * scale * rng.standard_normal(x.shape)
