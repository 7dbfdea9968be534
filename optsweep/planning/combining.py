"""Combine axes: each with each, but for those that move together, as zipped or sampled ones do."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from optsweep.core.errors import Place, SpecError, unknown
from optsweep.spec.axes import FORMS, Range
from optsweep.spec.model import Spec

Values = dict[str, list[Any]]
#: The axes whose values a search will choose, each with its two ends.
Searched = Mapping[str, tuple[float, float]]


class Combiner:
    def __init__(self, spec: Spec, searched: Searched | None = None) -> None:
        self._spec = spec
        self.searched = searched or {}
        self._linked = {name for group in spec.linked for name in group}
        if spec.sample and not spec.sampled:
            cause = "no range is left open to sample; leave num out of one, as in {log: [0.01, 1]}"
            raise SpecError.at(("sample",), cause)
        if not spec.sample:
            for place in spec.sampled.values():
                raise SpecError.at(place, f"{FORMS}; or give the spec a sample, as in sample: 64")
        for name, place in spec.sampled.items():
            if any(name in group for group in spec.zip or ()):
                raise SpecError.at(
                    place, "sampled ranges move together already; take it out of zip"
                )

    def drawn(self, name: str, axis: list[Any] | Range, is_whole: bool) -> list[Any]:
        if not isinstance(axis, Range):
            return axis
        return [axis.at(share, is_whole) for share in self._shares[name]]

    def distinct(self, name: str, values: list[Any]) -> list[Any]:
        """Drop repeats, unless another axis may tell them apart."""
        return values if name in self._linked else list({repr(v): v for v in values}.values())

    def count(self, axes: Values) -> int:
        return math.prod(len(axes[group[0]]) for group in self._groups(axes))

    def points(self, axes: Values) -> Iterator[dict[str, Any]]:
        groups = self._groups(axes)
        if len(groups) == len(axes):
            return (dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values()))
        rows = ([*zip(*map(axes.__getitem__, group), strict=True)] for group in groups)
        names = [*itertools.chain(*groups)]
        order = dict.fromkeys(axes)
        return (
            order | dict(zip(names, itertools.chain(*parts), strict=True))
            for parts in itertools.product(*rows)
        )

    def check_zip(self, names: Mapping[str, object]) -> None:
        """`names` are all the axes that the spec has."""
        zipped = [name for group in self._spec.zip or () for name in group]
        for name in zipped:
            if name not in names:
                raise SpecError.at(("zip",), unknown("axis", name, names))
            if zipped.count(name) > 1:
                raise SpecError.at(("zip",), f"{name} is listed twice")

    def _groups(self, axes: Values) -> list[list[str]]:
        groups = {name: [name] for name in axes}
        for linked in self._spec.linked:
            # One method may fix what is an axis for the others.
            own = [name for name in axes if name in linked and len(axes[name]) > 1]
            if len({len(axes[name]) for name in own}) > 1:
                counts = ", ".join(f"{name} has {len(axes[name])}" for name in own)
                place: Place = ("zip",) if linked in (self._spec.zip or ()) else ("sample",)
                raise SpecError.at(place, f"these need equally many values, but {counts}")
            for name in own[1:]:
                groups[own[0]] += groups.pop(name)
        return list(groups.values())

    @cached_property
    def _shares(self) -> dict[str, list[float]]:
        names = sorted(self._spec.sampled)
        points = sobol(self._spec.sample or 0, len(names), self._spec.seed)
        return dict(zip(names, points.T.tolist(), strict=True))


def sobol(count: int, dimension: int, seed: int) -> Any:
    """Return the first points of a scrambled sequence, which more points leave as they are."""
    from scipy.stats import qmc  # Slow to import.

    return qmc.Sobol(dimension, rng=seed).random_base2((count - 1).bit_length())[:count]
