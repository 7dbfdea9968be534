from tests.library.methods.plain import EACH_OPTIMIZER, optimizer_step

SETTINGS = EACH_OPTIMIZER


def loop(run, optimizer, lr):
    ends = []
    for x in run.start:
        change = optimizer_step(optimizer, lr)
        for _ in run:
            x = x + change(run.gradient(x))
        ends.append(x)
    return ends
