from benchmarks.baselines.optimizers import optimizer_step


def run(f, x, N, steps, rng, optimizer, lr, alpha, alpha_growth, projector):
    move = optimizer_step(optimizer, lr)
    for t in range(steps):
        attraction = (alpha + t * alpha_growth) * (x - x.mean(1, keepdims=True))
        x = x - move(f.gradient(x).mean(1, keepdims=True) + attraction, t)
    return x
