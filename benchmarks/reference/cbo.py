import numpy as np


def run(f, x, N, steps, rng, diffusion, alpha, lam, dt, sigma):
    for _ in steps:
        values = f.value(x)
        weights = np.exp(-alpha * (values - values.min(axis=1, keepdims=True)))
        offset = x - (weights.mT @ x) / weights.sum(axis=1, keepdims=True)
        isotropic = diffusion == "isotropic"
        scale = np.linalg.norm(offset, axis=2, keepdims=True) if isotropic else offset
        x = x - lam * dt * offset + sigma * np.sqrt(dt) * scale * rng.standard_normal(x.shape)
    return x
