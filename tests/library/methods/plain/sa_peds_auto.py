import numpy as np

#: Twenty steps hold three local finishes, two, and none.
SETTINGS = [
    {"pairs": 3, "first": 2, "sigma": 4, "tolerance": 1e-3},
    {"pairs": 2, "first": 5, "sigma": 0.2, "tolerance": 1e-3},
    {"pairs": 4, "first": 30, "sigma": 20},
]


def lbfgs(evaluate, x, reach, tolerance, trials):
    """With the matrix of BFGS built in full from the last six trials."""
    f, g = evaluate(x)
    scale, share, history, eye = reach / np.linalg.norm(g), 1, [], np.eye(len(x))
    for _ in range(trials):
        H = scale * eye
        for s, y in history[-6:]:
            if s @ y > 0:
                V = eye - np.outer(y, s) / (s @ y)
                H = V.T @ H @ V + np.outer(s, s) / (s @ y)
        s = -share * H @ g
        if np.linalg.norm(s) <= tolerance:
            return
        new_f, new_g = evaluate(x + s)
        history.append((s, y := new_g - g))
        scale = s @ y / (y @ y) if s @ y > 0 else 2 * scale
        if new_f < f:
            x, f, g, share = x + s, new_f, new_g, min(4 * share, 1)
        else:
            share /= 4


def loop(run, pairs, first, sigma, tolerance):
    seen = []

    def evaluate(x):
        seen.append((run.peek(x), x))
        return run.peek(x), run.gradient(x)

    theta, length, schedule = run.start[0], first / 2, []
    for _ in run:
        if not schedule:
            length = int(2 * length)
            schedule = list(np.geomspace(sigma, sigma / 3 / np.sqrt(length), length))
        s, a, b, rise, squares = schedule.pop(0), [], [], 0, 0
        for z in run.normal(pairs):
            (f_plus, g_plus), (f_minus, g_minus) = evaluate(theta + s * z), evaluate(theta - s * z)
            a.append((g_plus + g_minus) / 2)
            b.append(z * (f_plus - f_minus) / (2 * s))
            rise, squares = rise + z @ (g_plus - g_minus), squares + z @ z
        precisions = [1 / np.var(estimates, axis=0).sum() for estimates in (a, b)]
        g = np.average([np.mean(a, axis=0), np.mean(b, axis=0)], axis=0, weights=precisions)
        h = rise / (2 * s * squares)
        theta = theta - (first / length) ** 0.75 * g / np.sqrt(h**2 + np.mean(g**2) / s**2)
        theta = np.clip(theta, run.low, run.high)
        if not schedule:
            lbfgs(evaluate, theta, s, tolerance, 100 * run.m + 2 * pairs * length)
            theta = min(seen, key=lambda pair: pair[0])[1]
    return [theta]
