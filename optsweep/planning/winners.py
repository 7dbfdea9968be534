"""Write what tuning chose as a plain spec, which has the same cells."""

from collections import defaultdict
from typing import Any

from optsweep.planning.plan import Plan
from optsweep.service_errors import Conflict
from optsweep.spec.entry import PlannedCell


def winners(plan: Plan) -> dict[str, Any]:
    if not plan.spec.tuned or plan.ahead:
        raise Conflict("its tuning has not ended" if plan.ahead else "this sweep was not tuned")
    if plan.spec.threshold:
        raise Conflict("a threshold has a winner at each value that it tried; `cells` lists them")
    for entry in plan.entries:
        if entry.lost:
            raise Conflict(f"{entry.axes['method']} has no winner, as every setting raised")
    spec = plan.spec.model_dump(mode="json", exclude_none=True, exclude={"tune"})
    by_method: dict[int, list[list[PlannedCell]]] = defaultdict(list)
    for entries, _ in plan.searches().values():
        assert entries[0].step
        by_method[entries[0].step.origin[0]].append(entries)

    methods = []
    for place, searches in by_method.items():
        given = {key: value for key, value in spec["method"][place].items() if key != "tune"}
        if searches[0][0].step and not searches[0][0].step.space:
            methods.append(given)
            continue
        everywhere = _axes([entry for entries in searches for entry in entries])
        for entries in searches:
            setting = _setting(entries)
            only = {name: own for name, own in _axes(entries).items() if own != everywhere[name]}
            method = given | {
                "N": setting.pop("N", given.get("N")),
                "grid": given["grid"] | setting,
            }
            method["only"] = given.get("only", {}) | only
            methods.append({key: value for key, value in method.items() if value})
    return spec | {"method": methods}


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
