"""Write what tuning chose as a plain spec, which has the same cells."""

from collections import defaultdict
from typing import Any

from optsweep.service_errors import Conflict
from optsweep.spec.model import Spec
from optsweep.spec.planned_cell import PlannedCell


def spec_of_winners(tuned: Spec, searches: list[list[PlannedCell]]) -> dict[str, Any]:
    """`searches` has the winning cells of each search."""
    by_method: dict[int, list[list[PlannedCell]]] = defaultdict(list)
    for entries in searches:
        for entry in entries:
            if entry.lost:
                raise Conflict(f"{entry.axes['method']} has no winner, as every setting raised")
        by_method[entries[0].method_place].append(entries)

    spec = tuned.model_dump(mode="json", exclude_none=True, exclude={"tune"})
    methods: list[dict[str, Any]] = []
    for place, own in by_method.items():
        given = {key: value for key, value in spec["method"][place].items() if key != "tune"}
        methods += _choices(given, own) if own[0][0].space else [given]
    return spec | {"method": methods}


def _choices(given: dict[str, Any], searches: list[list[PlannedCell]]) -> list[dict[str, Any]]:
    """Write a method once for each search, with its setting, `only` for that search's problems."""
    everywhere = _axes([entry for entries in searches for entry in entries])
    choices = []
    for entries in searches:
        setting = _setting(entries)
        only = {name: own for name, own in _axes(entries).items() if own != everywhere[name]}
        choice = dict(given)
        choice["N"] = setting.pop("N", given.get("N"))
        choice["grid"] = given["grid"] | setting
        choice["only"] = given.get("only", {}) | only
        choices.append({key: value for key, value in choice.items() if value})
    return choices


def _axes(entries: list[PlannedCell]) -> dict[str, list[Any]]:
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for entry in entries:
        for name, value in entry.axes.items():
            found[name][repr(value)] = value
    return {name: list(values.values()) for name, values in found.items()}


def _setting(entries: list[PlannedCell]) -> dict[str, Any]:
    """A formula stays one only if it gives these problems different values."""
    setting = dict(entries[0].setting or {})
    for name in setting.keys() & entries[0].cell.params:
        if len({repr(entry.cell.params[name]) for entry in entries}) == 1:
            setting[name] = entries[0].cell.params[name]
    return setting
