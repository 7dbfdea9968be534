from benchmarks.reference.optimizers import optimizer_step


def run(f, x, N, steps, rng, optimizer, lr, sigma, shrink):
    runs, _, m = x.shape
    move = optimizer_step(optimizer, lr)
    for t in steps:
        samples = x + max(sigma - t * shrink, 0) * rng.standard_normal((runs, N, m))
        x = x - move(f.gradient(samples).mean(1, keepdims=True), t)
    return x
