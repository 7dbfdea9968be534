import numpy as np


def dot(a, b):
    return np.vecdot(a, b)[..., None]


def lbfgs(f, x, reach, tolerance, trials):
    value, gradient = f.value(x), f.gradient(x)
    scale, share, going, history = reach / np.sqrt(dot(gradient, gradient)), 1, True, []
    for _ in range(trials):
        q, alphas = -share * gradient, []
        for s, y, rho in reversed(history):
            alphas.append(rho * dot(s, q))
            q -= alphas[-1] * y
        q *= scale
        for s, y, rho in history:
            q += (alphas.pop() - rho * dot(y, q)) * s
        going = going & (dot(q, q) > tolerance**2)
        if not going.any():
            break
        new_value, new_gradient = f.value(x + q), f.gradient(x + q)
        y = new_gradient - gradient
        sy, lower = dot(q, y), going & (new_value < value)
        history = [*history[-5:], (q, y, np.where(sy > 0, 1 / sy, 0))]
        scale = np.where(sy > 0, sy / dot(y, y), 2 * scale)
        share = np.where(lower, np.minimum(4 * share, 1), share / 4)
        x, value = np.where(lower, x + q, x), np.where(lower, new_value, value)
        gradient = np.where(lower, new_gradient, gradient)
    return x, value


def run(f, x, N, steps, rng, pairs, first, sigma, tolerance):
    """Of the points evaluated, only the ends of searches compete for the best: that is cheaper."""
    runs, _, m = x.shape
    length, begun, best, lowest = first, 0, x, np.inf
    for t in steps:
        s = sigma / (3 * length**0.5) ** ((t - begun) / (length - 1))
        z = rng.standard_normal((runs, pairs, m))
        plus, minus = x + s * z, x - s * z
        g_plus, g_minus = f.gradient(plus), f.gradient(minus)
        a, b = (g_plus + g_minus) / 2, z * ((f.value(plus) - f.value(minus)) / (2 * s))
        va, vb = (part.var(1, keepdims=True).sum(2, keepdims=True) for part in (a, b))
        g = (vb * a.mean(1, keepdims=True) + va * b.mean(1, keepdims=True)) / (va + vb)
        rise, squares = (dot(z, part).sum(1, keepdims=True) for part in (g_plus - g_minus, z))
        h = rise / (2 * s * squares)
        x = x - (first / length) ** 0.75 / np.sqrt(h * h + dot(g, g) / (m * s * s)) * g
        x = x.clip(f.low, f.high)
        if t - begun == length - 1:
            x, value = lbfgs(f, x, s, tolerance, 100 * m + 2 * pairs * length)
            x = best = np.where(value < lowest, x, best)
            length, begun, lowest = 2 * length, t + 1, np.fmin(value, lowest)
    return best
