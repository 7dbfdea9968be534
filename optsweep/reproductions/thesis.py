"""P. Pavanelli, Optimization through control based gradient descent (2018)."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import cos, sin
from numpy.typing import ArrayLike

from optsweep.core.arrays import Array
from optsweep.entropy import free_energy, gibbs_mean, local_energy
from optsweep.planning.plan import plan
from optsweep.reproductions.figures import figure, plot, routes, shades
from optsweep.reproductions.report import Claim, Figure, Findings
from optsweep.spec.model import Spec

if TYPE_CHECKING:
    from optsweep.client.sweep import Sweep

BETA = 5
HORIZONS = (0.001, 0.01, 0.1)
OPTIMUM = -0.26
STAND_IN = f"On ripple, which stands in for the thesis's unstated function, with β = {BETA}."
LINE = np.linspace(-1, 1, 401)


def line(sweep: "Sweep") -> Findings:
    yield from _smoothing()
    yield from _local_energy()
    yield from _descents(sweep)


def _f(x: ArrayLike) -> Array:
    """At x = w the local energy is βf and a constant, which is 0 for this T."""
    points = np.asarray(x)[..., None]
    return local_energy("ripple", points, points, T=1 / (2 * np.pi))


def _F(w: ArrayLike, T: ArrayLike) -> Array:
    return free_energy("ripple", np.asarray(w)[..., None], T, BETA, nodes=401) / BETA


def _smoothing() -> Findings:
    curves = {"f": _f(LINE)} | {f"F/β, T = {T}": _F(LINE, T) for T in HORIZONS[1:]}
    panel = plot([(name, LINE, ys) for name, ys in curves.items()], "w", "Value", legend="")
    yield Figure("1.1", figure("Fig. 1.1: the free energy smooths f", STAND_IN, panel))
    counts = [np.sum((ys[1:-1] < ys[:-2]) & (ys[1:-1] < ys[2:])) for ys in curves.values()]
    lowest = [LINE[ys.argmin()] for ys in curves.values()]
    yield Claim(
        "Fig. 1.1: at T = 0.01 and 0.1, F has fewer local minima than f, and the same global one",
        "f and the two F have {}, {} and {} minima, ".format(*counts)
        + "the lowest at {:.2f}, {:.2f} and {:.2f}".format(*lowest),
        counts[0] > max(counts[1:]) and np.ptp(lowest) < 0.01,
    )

    w = np.linspace(-1, 1, 101)
    T = np.geomspace(1e-4, 1, 33)
    surface = _F((w[1:] + w[:-1]) / 2, np.sqrt(T[1:] * T[:-1])[:, None])
    panel = shades(w, T, surface, "w", "Horizon T", "F/β")
    yield Figure("2.1", figure("Fig. 2.1: the free energy against the horizon", STAND_IN, panel))
    error = np.abs(_F(LINE, 1e-6) - _f(LINE)).max()
    yield Claim(
        "Fig. 2.1: as T → 0, F becomes f",
        f"F/β is within {error:.1g} of f at T = 1e-6",
        error < 0.01,
    )


def _local_energy() -> Findings:
    w = -0.8
    times = np.geomspace(1e-3, 1, 61)
    betas = (0.5, 1, 2, 5, 20)
    energies = [local_energy("ripple", LINE[:, None], w, T, BETA) for T in HORIZONS]
    wells = [(T, LINE, E - E.min()) for T, E in zip(HORIZONS, energies, strict=True)]
    means = [(beta, times, gibbs_mean("ripple", w, times, beta)) for beta in betas]
    chart = figure(
        f"Fig. 2.2: what is seen from w = {w}",
        STAND_IN,
        plot(wells, "x", "Local energy above its least", legend="T", domain=[0, 30]),
        plot(means, "Horizon T", "⟨x⟩", legend="β", log_x=True),
    )
    yield Figure("2.2", chart)
    short, _, long = gibbs_mean("ripple", w, HORIZONS, BETA).ravel()
    yield Claim(
        "Fig. 2.2: from −0.8, a short horizon steers to the minimum near −0.65, a long one to the "
        "global minimum",
        f"⟨x⟩ is {short:.2f} at T = 0.001 and {long:.2f} at T = 0.1",
        w < short < -0.6 and abs(long - OPTIMUM) < abs(long + 0.65),
    )
    warm, cold = gibbs_mean("ripple", w, 0.1, [1, 20]).ravel()
    yield Claim(
        "Fig. 2.2: β must be large enough for that",
        f"At T = 0.1, ⟨x⟩ is {warm:.2f} for β = 1 and {cold:.2f} for β = 20",
        abs(cold - OPTIMUM) < 0.05 < abs(warm - OPTIMUM),
    )


def _descents(sweep: "Sweep") -> Findings:
    paths = {T: [_path(sweep, index, T=T)[:, 0] for index in range(16)] for T in HORIZONS}
    steps = np.arange(len(paths[0.1][0]))

    def panel(curves: ArrayLike, y: str, title: str = "", **scale: Any) -> Any:
        lines = [("run", steps, curve) for curve in np.asarray(curves)]
        return plot(lines, "Step", y, title=title, **scale)

    note = f"{STAND_IN} The first 16 runs."
    panels = [panel(paths[T], "w", f"T = {T}", domain=[-1, 1]) for T in HORIZONS]
    yield Figure("2.3", figure("Fig. 2.3: descents at three horizons", note, *panels))
    rates = sweep.cells()["success_rate"].tolist()
    yield Claim(
        "Fig. 2.3: at small T some descents end in a local minimum, and at T = 0.1 none does",
        "{:.0%}, {:.0%} and {:.0%} end within 0.05 of the global minimum".format(*rates),
        max(rates[:2]) < 0.95 < rates[2],
    )

    f, F = _f(paths[0.1]), _F(paths[0.1], 0.1)
    panels = [panel(paths[0.1], "w"), panel(f, "f(w)"), panel(F, "F(w)/β")]
    yield Figure("2.4", figure("Fig. 2.4: f and F along the descents at T = 0.1", note, *panels))
    rise_f, rise_F = np.diff(f).max(), np.diff(F).max()
    yield Claim(
        "Fig. 2.4: what descends is F, not f",
        f"In the runs shown, a step raises f by up to {rise_f:.2g}, and F/β by {rise_F:.1g}",
        rise_f > 10 * rise_F,
    )
    yield _end(sweep, "cbgd", [-0.2558], T=0.1)


def convex(sweep: "Sweep") -> Findings:
    stated = {
        "gd": [0.03, 0],
        "exact_descent": [0.004, 0.001],
        "cbgd": [-0.005, 0.001],
        "lbgd": [-0.001, -0.001],
    }
    yield _routes(sweep, "2.5", {name: _path(sweep, method=name) for name in stated}, [0, 0])
    for name, point in stated.items():
        yield _end(sweep, name, point, digits=0.005 if name == "gd" else 0.001)

    ends = {name: _ends(sweep, name) for name in stated}
    far = {name: np.linalg.norm(points, axis=1).mean() for name, points in ends.items()}
    yield Claim(
        "The three descents of F end comparably near the minimum, and gd 10 times as far",
        "Mean distances: " + ", ".join(f"{name} {far[name]:.2g}" for name in stated),
        far["gd"] > 3 * max(far[name] for name in stated if name != "gd"),
    )
    cbgd, lbgd = (
        np.linalg.norm(ends[name] - ends["exact_descent"], axis=1).mean()
        for name in ("cbgd", "lbgd")
    )
    yield Claim(
        "cbgd follows the exact descent better than lbgd",
        f"They end {cbgd:.2g} and {lbgd:.2g} from it, on average",
        cbgd < lbgd,
    )


def nonconvex(sweep: "Sweep") -> Findings:
    names = ["gd", "cbgd", "lbgd"]
    minimum = [0.100896, 1.092245]
    paths = {name: _path(sweep, method=name) for name in names}
    paths["gd, Eq. 2.18 as printed"] = misprinted_descent()
    yield _routes(sweep, "2.6", paths, minimum)
    claim = _end(sweep, "gd", [1.55, 1.18], digits=0.01)
    misprinted = _point(misprinted_descent()[-1])
    yield claim._replace(result=f"{claim.result}; the misprinted Eq. 2.18 gives {misprinted}")
    yield _end(sweep, "cbgd", [0.007, 1.28])
    yield _end(sweep, "lbgd", [0.07, 1.38])
    yield _end(sweep, "warm lbgd", [0.07, 1.38])

    names.append("warm lbgd")
    far = {name: np.linalg.norm(_ends(sweep, name) - minimum, axis=1).mean() for name in names}
    yield Claim(
        "cbgd and lbgd end comparably near (0.1, 1.1): at 0.21 and 0.29",
        "Mean distances: " + ", ".join(f"{name} {far[name]:.2f}" for name in names),
        min(far["lbgd"], far["warm lbgd"]) < 2 * far["cbgd"],
    )
    values = {name: sweep.runs(method=name)["final_value"].median() for name in names}
    yield Claim(
        "Both do considerably better than gd, which sticks in a local minimum",
        "Median final f: " + ", ".join(f"{name} {values[name]:.2f}" for name in names),
        max(values["cbgd"], values["lbgd"]) < values["gd"],
    )


def misprinted_descent() -> Array:
    """Return the path of gd on `pavanelli` with the gradient as Eqs. 2.16 to 2.19 print it."""
    path = [np.ones(2)]
    for _ in range(100):
        x, y = path[-1]
        a = x - sin(2 * x + 3 * y) - cos(3 * x - 5 * y)
        b = x - sin(x - 2 * y) + cos(x + 3 * y)
        along_x = b * (1 - sin(x + 3 * y) - cos(x - 2 * y))
        along_x += a * (1 + 3 * sin(3 * x - 5 * y) - 2 * cos(2 * x + 3 * y))
        along_y = (b - 2 * x) * (2 * cos(x - 2 * y) - 3 * sin(x + 3 * y))  # It should be b.
        along_y += a * (-5 * sin(3 * x - 5 * y) - 3 * cos(2 * x + 3 * y))
        path.append(path[-1] - 0.05 * np.array([along_x, along_y]) / np.hypot(a, b))
    return np.array(path)


def _path(sweep: "Sweep", index: int = 0, **filters: object) -> Array:
    run = sweep.run(None, index, **filters)
    return np.array([checkpoint.x for checkpoint in run.trajectory], float)


def _ends(sweep: "Sweep", method: str, **filters: object) -> Array:
    return np.array(sweep.runs(None, method=method, **filters)["final_x"].tolist(), float)


def _routes(sweep: "Sweep", number: str, paths: dict[str, Array], minimum: ArrayLike) -> Figure:
    cell = plan(Spec.check(sweep.spec)).entries[0].cell
    note = "The first run of each method. The cross is the thesis's minimum."
    return Figure(
        number, figure(f"Fig. {number}: {sweep.name}", note, routes(cell, paths, minimum))
    )


def _end(
    sweep: "Sweep", method: str, stated: list[float], digits: float = 0.001, **filters: object
) -> Claim:
    """Ask whether the thesis's single run lies within three deviations of ours."""
    ends = _ends(sweep, method, **filters)
    mean, deviation = ends.mean(axis=0), ends.std(axis=0)
    spread = f" ± {_point(deviation, 2)}" if np.ptp(ends, axis=0).any() else ""
    agrees = (np.abs(mean - stated) <= 3 * deviation + digits).all()
    return Claim(f"{method} ends at {_point(stated, 4)}", _point(mean) + spread, agrees)


def _point(x: ArrayLike, digits: int = 3) -> str:
    coordinates = [f"{round(coordinate, 6):.{digits}g}" for coordinate in np.ravel(x)]
    return coordinates[0] if len(coordinates) == 1 else f"({', '.join(coordinates)})"
