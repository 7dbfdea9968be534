import numpy as np

from benchmarks.reference.optimizers import optimizer_step


def run(f, x, N, steps, rng, optimizer, lr, alpha, alpha_growth, projector):
    if isinstance(projector, int):
        projector = np.kron(np.eye(projector), np.full((N // projector,) * 2, projector / N))

    def project(x):
        return x.mean(1, keepdims=True) if isinstance(projector, str) else projector @ x

    move = optimizer_step(optimizer, lr)
    for t in steps:
        attraction = (alpha + t * alpha_growth) * (x - project(x))
        x = x - move(project(f.gradient(x)) + attraction, t)
    return x
