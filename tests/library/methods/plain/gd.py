from tests.library.methods.plain import EACH_OPTIMIZER, optimizer_step

SETTINGS = EACH_OPTIMIZER


def loop(run, optimizer, lr):
    x, change = run.start[0], optimizer_step(optimizer, lr)
    for _ in run:
        x = x + change(run.gradient(x))
    return [x]
