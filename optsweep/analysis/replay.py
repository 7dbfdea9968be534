"""Compute a stored run again, check it, and survey the function around it. This loads Numba."""

import math

import numpy as np
from numpy.typing import NDArray

from optsweep import __version__, catalogue
from optsweep.analysis.models import Replay, Surface, finite
from optsweep.analysis.runs import listed, run_names
from optsweep.analysis.selection import CellResult
from optsweep.core.box import Box
from optsweep.core.cell import ENGINE_REVISION, Cell
from optsweep.core.errors import OptsweepError
from optsweep.core.provenance import machine
from optsweep.engine.instances import minimizer_of, read_at
from optsweep.engine.replay import replay as recompute
from optsweep.runs import CHECKPOINT, DISTANCES, Runs

#: Points along a side of the surface, unless that would take more than `SURFACE_NUMBERS`.
SIDE = 161
SURFACE_NUMBERS = 4_000_000
#: A replay runs in the server, beside its other work, so the run must be a short one.
MOST_SECONDS, MOST_STEPS = 10, 500_000
_COUNTS = ("steps", "evaluations", "gradients", "diverged", "hits", "checkpoint_counts")


def replay(
    member: CellResult, stored: Runs, stored_by: str, coordinates: int | None = None
) -> Replay:
    """Replay the one run that `stored` holds, keeping all its coordinates or the first few."""
    seconds, steps = stored.metrics[["cpu_seconds", "steps"]][0].tolist()
    if seconds > MOST_SECONDS or steps > MOST_STEPS:
        raise OptsweepError(
            f"this run took {steps:,} steps and {seconds:.1f} s; a replay's limits are "
            f"{MOST_STEPS:,} and {MOST_SECONDS} s. Its stored trajectory can still be read"
        )
    again = recompute(member.cell, stored.first, coordinates)
    differences = compare_runs(stored, _as_stored(again.runs, member.cell))
    real = [size for name, size in differences.items() if name not in _COUNTS]
    # Checking millions of numbers that came from arrays would take longer than computing them.
    return Replay.model_construct(
        **run_names(member, stored.first),
        index=stored.first,
        exact=not differences,
        difference=finite(max(real, default=0.0)),
        differs_in=list(differences),
        changed=_changed(member.cell) if differences else [],
        stored_by=stored_by,
        replayed_by=f"optsweep {__version__} on {machine()}",
        x=listed(again.x),
        values=listed(again.values),
        surface=survey(member.cell, stored.first, again.x, again.runs.final_x[0]),
    )


def _changed(cell: Cell) -> list[str]:
    versions = {
        f"the method {cell.method}": (
            cell.version,
            catalogue.version_of(catalogue.method_of(cell)),
        ),
        "the function": (cell.landscape.version, catalogue.function_of(cell.landscape).version),
        "the engine": (cell.engine, ENGINE_REVISION),
    }
    if cell.engine == 1:  # Its versions are hashes of source files, which tell nothing now.
        return [f"the method {cell.method}, or how its runs are measured"]
    return [name for name, (then, now) in versions.items() if then != now]


def _as_stored(runs: Runs, cell: Cell) -> Runs:
    """Leave out what the first engine did not measure."""
    if cell.engine == 1:
        runs.metrics["final_distance"] = runs.metrics["nearest_distance"]
        for name in [name for names in DISTANCES.values() for name in list(names.values())[1:]]:
            runs.metrics[name] = np.nan
    return runs


def compare_runs(stored: Runs, again: Runs) -> dict[str, float]:
    """Return the largest absolute difference in each stored part that is not the same."""
    differences = {}
    for (name, old), new in zip(_parts(stored).items(), _parts(again).values(), strict=True):
        differ = (old != new) & ~(np.isnan(old) & np.isnan(new))
        if differ.any():
            size = np.abs(old[differ].astype(float) - new[differ]).max()
            differences[name] = math.inf if np.isnan(size) else float(size)
    return differences


def _parts(runs: Runs) -> dict[str, NDArray]:
    names = [name for name in runs.metrics.dtype.names or () if name != "cpu_seconds"]
    counts, reals = np.split(runs.trajectory, [CHECKPOINT.index("value")], axis=2)
    arrays: dict[str, NDArray] = {
        "final_x": runs.final_x,
        "hits": runs.hits,
        "checkpoint_counts": counts,
    }
    return {name: runs.metrics[name] for name in names} | arrays | {"trajectory": reals}


def survey(cell: Cell, index: int, paths: NDArray[np.float64], end: NDArray[np.float64]) -> Surface:
    """Evaluate a run's instance over the square of its first two coordinates that holds `paths`."""
    landscape = cell.landscape
    minimizer = minimizer_of(landscape, cell.seed, index)
    box = Box(landscape)
    anchor = (
        np.where(np.isnan(end), box.low + box.ranges / 2, end) if minimizer is None else minimizer
    )
    side = 1001 if landscape.m == 1 else min(SIDE, math.isqrt(SURFACE_NUMBERS // landscape.m))
    lines = np.linspace(*_window(paths[..., :2], anchor[:2], box, landscape.walled), side).T
    plane = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, len(lines))
    points = np.tile(anchor, (len(plane), 1))
    points[:, :2] = plane
    with np.errstate(all="ignore"):
        values, outside = read_at(landscape, cell.seed, index, points)
    values[outside] = np.nan
    return Surface.model_construct(
        x=lines[0].tolist(),
        y=lines[1:].ravel().tolist(),
        values=listed(values.reshape(-1, side)),
        minimizer=None if minimizer is None else minimizer.tolist(),
        sliced=landscape.m > 2,
    )


def _window(
    paths: NDArray[np.float64], anchor: NDArray[np.float64], box: Box, walled: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the corners of a window around the paths. It does not follow a point that escapes.

    Its sides are in the proportion of the box's, and if that is `walled`, it lies within it.
    """
    bounds = np.stack([box.low, box.high])[:, :2]
    fixed = box.ranges[:2] == 0
    width = np.where(fixed, 1, box.ranges[:2])
    known = np.vstack([paths[0], anchor])
    reach = known.min(axis=0) - width, known.max(axis=0) + width
    points = np.vstack([paths.reshape(-1, len(anchor)), anchor])
    points = points[((points >= reach[0]) & (points <= reach[1])).all(axis=1)]
    if len(anchor) == 1:
        points = np.vstack([points, bounds])
    low, high = points.min(axis=0), points.max(axis=0)
    half = max(0.55 * ((high - low) / width).max(), 0.05) * width
    corners = np.stack([(low + high) / 2 - half, (low + high) / 2 + half])
    start, end = np.where(walled & ~fixed, corners.clip(*bounds), corners)
    return start, end
