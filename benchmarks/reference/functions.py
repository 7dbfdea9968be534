"""The catalogue's formulas in NumPy, with gradients worked out by hand, on (runs, points, m)."""

import copy

import numpy as np

TAU = 2 * np.pi


def total(x):
    return x.sum(-1, keepdims=True)


class Function:
    """Subclasses give `f` and `df` at the unshifted, unrotated point."""

    def __init__(self, landscape, runs, rng):
        self.low, self.high = landscape.bounds
        self.shift = rng.uniform(-0.1, 0.1, (runs, 1, landscape.m)) * (self.high - self.low)
        self.params = landscape.params
        shape = (runs, landscape.m, landscape.m)
        self.rotation = np.linalg.qr(rng.standard_normal(shape)).Q if landscape.rotate else None

    def of(self, rows):
        """The instances of some of the runs."""
        if len(rows) == len(self.shift):
            return self
        some = copy.copy(self)
        some.shift = self.shift[rows]
        some.rotation = None if self.rotation is None else self.rotation[rows]
        return some

    def inner(self, x):
        return x - self.shift if self.rotation is None else (x - self.shift) @ self.rotation

    def outer(self, slope):
        return slope if self.rotation is None else slope @ self.rotation.mT

    def value(self, x):
        return self.f(self.inner(x))

    def gradient(self, x):
        return self.outer(self.df(self.inner(x)))


class Ackley(Function):
    def f(self, x):
        radius = np.sqrt((x * x).mean(-1, keepdims=True))
        ripple = np.cos(TAU * x).mean(-1, keepdims=True)
        return 20 + np.e - 20 * np.exp(-0.2 * radius) - np.exp(ripple)

    def df(self, x):
        m, angle = x.shape[-1], TAU * x
        radius = np.sqrt((x * x).mean(-1, keepdims=True))
        funnel = 4 * np.exp(-0.2 * radius) / (m * np.maximum(radius, 1e-300))
        ripple = TAU / m * np.exp(np.cos(angle).mean(-1, keepdims=True))
        return funnel * x + ripple * np.sin(angle)


class Rastrigin(Function):
    def f(self, x):
        return 10 * x.shape[-1] + total(x * x - 10 * np.cos(TAU * x))

    def df(self, x):
        return 2 * x + 10 * TAU * np.sin(TAU * x)


class Rosenbrock(Function):
    def f(self, x):
        head = x[..., :-1]
        return total(100 * (x[..., 1:] - head * head) ** 2 + (head - 1) ** 2)

    def df(self, x):
        head, slope = x[..., :-1], np.zeros_like(x)
        valley = 200 * (x[..., 1:] - head * head)
        slope[..., :-1] = 2 * (head - 1 - valley * head)
        slope[..., 1:] += valley
        return slope


class Griewank(Function):
    def f(self, x):
        scale = np.arange(1, x.shape[-1] + 1) ** -0.5
        return 1 + total(x * x) / 4000 - np.cos(x * scale).prod(-1, keepdims=True)

    def df(self, x):
        scale = np.arange(1, x.shape[-1] + 1) ** -0.5
        angle = x * scale
        cosine = np.cos(angle)
        return x / 2000 + cosine.prod(-1, keepdims=True) * scale * np.sin(angle) / cosine


class Levy(Function):
    def f(self, x):
        v = (x - 1) / 4
        head, last = v[..., :-1], v[..., -1:]
        middle = total(head * head * (1 + 10 * np.sin(np.pi * head + 1) ** 2))
        return np.sin(np.pi * v[..., :1]) ** 2 + middle + last**2 * (1 + np.sin(TAU * last) ** 2)

    def df(self, x):
        v, slope = (x - 1) / 4, np.empty_like(x)
        head, last = v[..., :-1], v[..., -1:]
        angle = TAU * head + 2
        slope[..., :-1] = head * (12 - 10 * np.cos(angle) + 10 * np.pi * head * np.sin(angle))
        slope[..., -1:] = last * (3 - np.cos(2 * TAU * last) + TAU * last * np.sin(2 * TAU * last))
        slope[..., :1] += np.pi * np.sin(TAU * v[..., :1])
        return slope / 4


class Salomon(Function):
    def f(self, x):
        radius = np.sqrt(total(x * x))
        return 1 - np.cos(TAU * radius) + 0.1 * radius

    def df(self, x):
        radius = np.sqrt(total(x * x))
        return (TAU * np.sin(TAU * radius) + 0.1) / np.maximum(radius, 1e-300) * x


class StyblinskiTang(Function):
    def f(self, x):
        return total(x * (x * (x * x - 16) + 5)) / 2

    def df(self, x):
        return x * (2 * x * x - 16) + 2.5


class Schwefel(Function):
    def f(self, x):
        z = np.clip(x, -500, 500)
        return total(418.9828872724337 - z * np.sin(np.sqrt(np.abs(z))) + (x - z) ** 2 / 100)

    def df(self, x):
        z = np.clip(x, -500, 500)
        root = np.sqrt(np.abs(z))
        return np.where(x == z, -np.sin(root) - root / 2 * np.cos(root), (x - z) / 50)


class Quadratic(Function):
    def f(self, x):
        return total(self.params["a"] * x * x) / 2

    def df(self, x):
        return self.params["a"] * x


class Ripple(Function):
    def f(self, x):
        return 2 * (x + 0.26) ** 2 + 0.5 * (1 - np.cos(16 * (x + 0.26)))

    def df(self, x):
        return 4 * (x + 0.26) + 8 * np.sin(16 * (x + 0.26))


class Pavanelli(Function):
    def brackets(self, point):
        x, y = point[..., :1], point[..., 1:]
        a, b, c, d = angles = 2 * x + 3 * y, 3 * x - 5 * y, x - 2 * y, x + 3 * y
        return x - np.sin(a) - np.cos(b), x - np.sin(c) + np.cos(d), angles

    def f(self, x):
        u, v, _ = self.brackets(x)
        return np.sqrt(u * u + v * v)

    def df(self, x):
        u, v, angles = self.brackets(x)
        a, b, c, d = np.cos(angles[0]), np.sin(angles[1]), np.cos(angles[2]), np.sin(angles[3])
        along_x = u * (1 - 2 * a + 3 * b) + v * (1 - c - d)
        along_y = u * (-3 * a - 5 * b) + v * (2 * c - 3 * d)
        return np.concatenate([along_x, along_y], -1) / np.sqrt(u * u + v * v)


FUNCTIONS = {cls.__name__.lower(): cls for cls in Function.__subclasses__()}
FUNCTIONS["styblinski_tang"] = FUNCTIONS.pop("styblinskitang")
