"""What counts as a success, once the spec, the function and the query have had their say."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Literal

from optsweep.core.cell import Frozen, Landscape, Value

Judge = Literal["result", "any"]
Norm = Literal["euclidean", "max", "range"]

_POINTS: dict[Judge, str] = {"result": "the returned point", "any": "any particle"}
_MOST_LINES = 8


class Criterion(Frozen):
    """A run succeeds if it ends within any of these limits.

    Attributes:
        good: a gap that a run must be within too, for its distance to count.
        judge: whether the point that the method returns must meet the limit, or any particle.
        norm: of the distance. `range` is the largest offset as a share of its coordinate's range.
        default: whether the limits were worked out from the function.
        relative: whether gaps are from the best value found, as no minimum is known. No run meets
            such a criterion until it has been `referred_to` that value, its `reference`.
    """

    distance: float | None = None
    gap: float | None = None
    value: float | None = None
    good: float | None = None
    judge: Judge = "result"
    norm: Norm = "euclidean"
    default: bool = False
    relative: bool = False
    reference: float | None = None

    def referred_to(self, best: float | None, landscape: Landscape) -> "Criterion":
        """Return it as it applies once this is the best value found, if there is one."""
        if not self.relative or best is None:
            return self
        gap = default_gap(best, landscape) if self.default else self.gap
        return _referred(self, gap, best)

    def minimum(self, landscape: Landscape) -> float | None:
        """Return the value that gaps are measured from."""
        return self.reference if self.relative else landscape.minimum

    @cached_property
    def limits(self) -> dict[str, float]:
        return self.model_dump(include={"distance", "gap", "value"}, exclude_none=True)

    @cached_property
    def text(self) -> str:
        parts = {kind: f"{kind} ≤ {limit:.10g}" for kind, limit in self.limits.items()}
        if self.distance is not None and self.norm == "range":
            parts["distance"] = f"distance ≤ {100 * self.distance:.10g}% of each range"
        elif self.distance is not None and self.norm == "max":
            parts["distance"] += " in each coordinate"
        if self.good is not None:
            parts["distance"] += f" with gap ≤ {self.good:.10g},"
        if self.relative:
            parts["gap"] = f"{parts.get('gap', 'the default gap')} above the best value found,"
        return f"{' or '.join(parts.values())} at {_POINTS[self.judge]}"


@lru_cache(maxsize=1024)
def _referred(criterion: Criterion, gap: float | None, best: float) -> Criterion:
    """All the cells on a function share the result, and so its text."""
    return criterion.replace(gap=gap, reference=best)


def default_gap(minimum: float, landscape: Landscape) -> float:
    """Return how far above a minimum a value may lie and still count as equal to it.

    How large f is elsewhere says nothing of what is good here. So its spread only ever tightens
    the gap, as it must for a function with tiny values or a large constant term.
    """
    gap = max(1e-6 * abs(minimum), 1e-8 * landscape.unit)
    gap = min(gap, 1e-5 * (landscape.spread or math.inf), widest_gap(minimum, landscape))
    rounding = 1e-14 * abs(minimum)
    return float(f"{max(gap, rounding):.3g}")


def widest_gap(minimum: float, landscape: Landscape) -> float:
    """By default no success lies more than 1% above a minimum, unless that is as good as 0."""
    as_good_as_zero = max(landscape.slack or 0, 1e-14 * min(landscape.spread or 1, 1))
    return 0.01 * abs(minimum) if abs(minimum) > as_good_as_zero else math.inf


def criteria_in_words(judged: Iterable[tuple[Mapping[str, Value], Criterion]]) -> list[str]:
    """Say by which criterion the cells at these places are judged."""
    return in_words("Success", ((axes, criterion.text) for axes, criterion in judged))


def in_words(subject: str, texts: Iterable[tuple[Mapping[str, Value], str]]) -> list[str]:
    """State something that depends on the function and on m, naming those only where needed."""
    found: dict[Value, dict[tuple[Value, str], None]] = {}
    for axes, text in texts:
        found.setdefault(axes["function"], {})[axes["m"], text] = None
    places: dict[str, list[str]] = {}
    for function, by_m in found.items():
        alike = len({text for _, text in by_m}) == 1
        forms = Counter(m for m, _ in by_m)
        for m, text in by_m:
            place = f"{function}" if alike else f"{function} at m = {m}"
            if forms[m] > 1:
                place += " in some of its forms"
            places.setdefault(text, []).append(place)
    if len(places) <= 1:
        return [f"{subject}: {text}" for text in places]
    lines = [f"{subject} on {', '.join(dict.fromkeys(p))}: {text}" for text, p in places.items()]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"{subject} on the others: as the list of cells says"]
    return lines
