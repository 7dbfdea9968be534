from benchmarks.reference.optimizers import optimizer_step


def run(f, x, N, steps, rng, optimizer, lr):
    move = optimizer_step(optimizer, lr)
    for t in steps:
        x = x - move(f.gradient(x), t)
    return x
