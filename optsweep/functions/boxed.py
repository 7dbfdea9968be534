"""A callable with bounds as SciPy takes them, fitted to the engine's one box."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from optsweep.arrays import Array
from optsweep.cell import Vector
from optsweep.errors import SpecError, blame
from optsweep.functions.python import PythonFunction, function


def read_bounds(bounds: Any, settings: dict[str, Any]) -> tuple[Array, Array]:
    """Return the low and the high ends. If there is a pair for each coordinate, that sets `m`."""
    expected = "expected (low, high), or such a pair for each coordinate, finite, with low < high"
    if hasattr(bounds, "lb"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub)).squeeze()
    try:
        pairs = np.array(bounds, np.float64)
    except (TypeError, ValueError):
        raise SpecError.at(("bounds",), expected) from None
    if pairs.ndim not in (1, 2) or pairs.shape[-1] != 2 or not pairs.size:
        raise SpecError.at(("bounds",), expected)
    low, high = np.atleast_2d(pairs).T
    if not (np.isfinite(pairs).all() and (low < high).all()):
        raise SpecError.at(("bounds",), expected)
    if pairs.ndim == 2 and settings.setdefault("m", len(pairs)) != len(pairs):
        raise SpecError.at(("bounds",), f"this has {len(pairs)} pairs, but m is {settings['m']}")
    return low, high


@dataclass(frozen=True)
class Boxed:
    """A callable that is never called outside its bounds, although methods may leave them.

    Outside, it is mirrored at the faces. Unlike a penalty, that needs no scale. If the bounds
    differ between coordinates, methods work on the unit cube instead.
    """

    value: Callable[..., Any]
    jac: Any
    args: tuple[Any, ...]
    low: Array
    high: Array

    @cached_property
    def _rescaled(self) -> bool:
        return bool(np.ptp(self.low) or np.ptp(self.high))

    def declared(self, vectorized: bool, settings: dict[str, Any]) -> PythonFunction:
        """Return the function that methods see. It takes its optimum out of the settings."""
        moved = {"shift", "rotate", "start"} if self._rescaled else {"shift", "rotate"}
        for key in moved & set(settings):
            raise SpecError.at((key,), "this cannot be combined with a callable's bounds")
        declare = function(
            name="callable",
            bounds=(0, 1) if self._rescaled else (self.low[0], self.high[0]),
            gradient=(lambda x: self.jac(x, *self.args)) if callable(self.jac) else bool(self.jac),
            vectorized=vectorized,
            minimum=settings.pop("minimum", None),
            minimizer=self.inward("minimizer", settings.pop("minimizer", None)),
        )
        return _Confined(**vars(declare(lambda x: self.value(x, *self.args))), box=self)

    def inward(self, key: str, x: Vector | None) -> Vector | None:
        """Return one of the caller's points as methods see it."""
        if x is None:
            return None
        with blame(key):
            if np.ndim(x) and len(self.low) not in (1, np.size(x)):
                raise ValueError(f"this has {np.size(x)} coordinates, but m is {len(self.low)}")
            point = np.asarray(x, np.float64)
            if not ((self.low <= point) & (point <= self.high)).all():
                raise ValueError("this lies outside the bounds")
        return ((point - self.low) / (self.high - self.low)).tolist() if self._rescaled else x

    def outward(self, u: Array) -> Array:
        """Return a method's points as the caller sees them."""
        return self.mirrored(u)[0]

    def mirrored(self, u: Array) -> tuple[Array, Array]:
        """Return the caller's points, and their derivative with respect to the method's."""
        width = self.high - self.low
        x, stretch = (self.low + u * width, width) if self._rescaled else (u, np.ones(1))
        inside = (self.low <= x) & (x <= self.high)
        if inside.all():
            return x, stretch
        beyond = (x - self.low) % (2 * width) - width
        mirrored = np.maximum(self.high - np.abs(beyond), self.low)
        return np.where(inside, x, mirrored), np.where(inside | (beyond < 0), stretch, -stretch)


@dataclass(frozen=True, kw_only=True)
class _Confined(PythonFunction):
    box: Boxed

    def at(self, x: Array, gradient: bool, params: dict[str, Any]) -> tuple[Array, Array | None]:
        x, stretch = self.box.mirrored(x)
        values, gradients = super().at(x, gradient, params)
        return values, None if gradients is None else gradients * stretch
