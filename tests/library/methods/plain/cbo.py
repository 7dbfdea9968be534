import numpy as np

SETTINGS = [
    {"diffusion": diffusion, "alpha": 0.5, "lam": 1.2, "dt": 0.05, "sigma": 0.7}
    for diffusion in ("anisotropic", "isotropic")
]


def loop(run, diffusion, alpha, lam, dt, sigma):
    x = run.start
    for _ in run:
        weights = [np.exp(-alpha * run.value(particle)) for particle in x]
        consensus = sum(w * particle for w, particle in zip(weights, x, strict=True)) / sum(weights)
        for k, xi in enumerate(run.normal(run.N)):
            offset = x[k] - consensus
            scale = offset if diffusion == "anisotropic" else np.linalg.norm(offset)
            x[k] += -lam * dt * offset + sigma * np.sqrt(dt) * scale * xi
    return x
