"""What counts as a success, once the spec, the function and the query have had their say."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from optsweep.core.cell import Frozen, Value

Judge = Literal["result", "any"]
Norm = Literal["euclidean", "max", "range"]

_POINTS: dict[Judge, str] = {"result": "the returned point", "any": "any particle"}
_MOST_LINES = 8


class Criterion(Frozen):
    """A run succeeds if it ends within any of these limits.

    Attributes:
        judge: whether the point that the method returns must meet the limit, or any particle.
        norm: of the distance. `range` is the largest offset as a share of its coordinate's range.
        default: whether the limits were worked out from the function's box and spread.
    """

    distance: float | None = None
    gap: float | None = None
    value: float | None = None
    judge: Judge = "result"
    norm: Norm = "euclidean"
    default: bool = False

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
        return f"{' or '.join(parts.values())} at {_POINTS[self.judge]}"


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
        alike, forms = len({text for _, text in by_m}) == 1, Counter(m for m, _ in by_m)
        for m, text in by_m:
            place = f"{function}" + f" at m = {m}" * (not alike)
            places.setdefault(text, []).append(place + " in some of its forms" * (forms[m] > 1))
    if len(places) <= 1:
        return [f"{subject}: {text}" for text in places]
    lines = [f"{subject} on {', '.join(dict.fromkeys(p))}: {text}" for text, p in places.items()]
    more = [f"{subject} on the others: as the list of cells says"] * (len(lines) > _MOST_LINES)
    return lines[:_MOST_LINES] + more
