"""Sums over all pairs of points in space, with their gradients."""

from optsweep.core.arrays import LANES, Array
from optsweep.kernels.compiling import kernel
from optsweep.kernels.lanes import fma, reals, sqrt
from optsweep.kernels.memory import load, new, store


@kernel
def pair_energy(x: Array, coulomb: bool, gradient: bool) -> tuple[Array, Array]:
    """Return Σ 1/r if `coulomb`, and else Σ 4(r⁻¹² − r⁻⁶), for coordinates in threes."""
    runs, points, m = x.shape
    if m % 3:
        raise ValueError("each point in space has three coordinates")
    values, slopes = new((runs, points, 1)), new((runs, points, m))
    for r in range(0, runs, LANES):
        for p in range(points):
            total = reals(0.0)
            for i in range(0, m, 3):
                xi, yi, zi = load(x, (r, p, i)), load(x, (r, p, i + 1)), load(x, (r, p, i + 2))
                gx, gy, gz = reals(0.0), reals(0.0), reals(0.0)
                for j in range(0, i, 3):
                    dx, dy = xi - load(x, (r, p, j)), yi - load(x, (r, p, j + 1))
                    dz = zi - load(x, (r, p, j + 2))
                    q = 1.0 / fma(dx, dx, fma(dy, dy, dz * dz))
                    # `push` is minus the energy's slope, over the distance.
                    if coulomb:
                        u = sqrt(q)
                        total, push = total + u, u * q
                    else:
                        u = q * q * q
                        total, push = fma(4.0 * u, u - 1.0, total), fma(48.0, u, -24.0) * u * q
                    if gradient:
                        gx, gy, gz = gx - push * dx, gy - push * dy, gz - push * dz
                        store(slopes, (r, p, j), fma(push, dx, load(slopes, (r, p, j))))
                        store(slopes, (r, p, j + 1), fma(push, dy, load(slopes, (r, p, j + 1))))
                        store(slopes, (r, p, j + 2), fma(push, dz, load(slopes, (r, p, j + 2))))
                store(slopes, (r, p, i), gx)
                store(slopes, (r, p, i + 1), gy)
                store(slopes, (r, p, i + 2), gz)
            store(values, (r, p, 0), total)
    return values, slopes


@kernel
def onto_sphere(x: Array) -> Array:
    """Scale each three coordinates to length 1."""
    runs, points, m = x.shape
    out = new((runs, points, m))
    for r in range(0, runs, LANES):
        for p in range(points):
            for i in range(0, m - 2, 3):
                a, b, c = load(x, (r, p, i)), load(x, (r, p, i + 1)), load(x, (r, p, i + 2))
                scale = 1.0 / sqrt(fma(a, a, fma(b, b, c * c)))
                for k in range(i, i + 3):
                    store(out, (r, p, k), scale * load(x, (r, p, k)))
    return out


@kernel
def off_sphere(x: Array, u: Array, slopes: Array) -> Array:
    """Turn a gradient at u = `onto_sphere(x)` into that at x: (g − u(u·g))/|x|."""
    runs, points, m = x.shape
    if u.shape != x.shape or slopes.shape != x.shape:
        raise ValueError("the three arrays have one shape")
    out = new((runs, points, m))
    for r in range(0, runs, LANES):
        for p in range(points):
            for i in range(0, m - 2, 3):
                length, outward = reals(0.0), reals(0.0)
                for k in range(i, i + 3):
                    length = fma(load(u, (r, p, k)), load(x, (r, p, k)), length)
                    outward = fma(load(u, (r, p, k)), load(slopes, (r, p, k)), outward)
                for k in range(i, i + 3):
                    along = load(slopes, (r, p, k)) - outward * load(u, (r, p, k))
                    store(out, (r, p, k), along / length)
    return out
