"""Plan the cell of a single run."""

import re
from typing import Any

from optsweep import catalogue
from optsweep.catalogue.declarations import declared, letters
from optsweep.core.cell import Cell
from optsweep.core.criterion import Criterion
from optsweep.core.errors import SpecError
from optsweep.core.values import plain
from optsweep.planning.criteria import default_criterion
from optsweep.planning.plan import plan
from optsweep.protocol.function import Function
from optsweep.spec.model import FunctionChoice, Spec

#: With a gradient and without: the leaders of the atlas.
DEFAULT_METHODS = ("sa_peds_auto", "cma_es")

_SETTINGS = {"m", "N", "steps", "budget", "gradient_weight", "seed", "start", "stop", "success"}
_OF_THE_FUNCTION = FunctionChoice.model_fields.keys() - {"name", "expression", "label", "m"}
_OF_A_SWEEP = {"runs", "grid", "record", "tune", "threshold", "sample", "zip"}
_ONE_RUN = "minimize makes one run; for more, submit a sweep"


def plan_run(function: Any, method: Any, settings: dict[str, Any]) -> tuple[Cell, Criterion | None]:
    """Plan the run. Return it with the criterion that judges it, if the function supports one."""
    if not (method is None or isinstance(method, str) or declared(method)):
        raise SpecError.at(("method",), "expected a name, or a class that has a `name`")
    unwanted = settings.keys() & _OF_A_SWEEP
    if unwanted:
        raise SpecError.at((min(unwanted),), _ONE_RUN)
    function = _choice(function) | {key: settings[key] for key in _OF_THE_FUNCTION & set(settings)}
    grid = {key: [settings[key]] for key in settings if key not in _SETTINGS | _OF_THE_FUNCTION}
    spec = Spec.check(
        {
            "method": {"name": getattr(method, "name", method) or _default(function), "grid": grid},
            "function": function,
            "runs": 1,
            "success": {"value": 0},
            "record": {"points": 2},  # Recording calls the function, which may be expensive.
        }
        | {key: settings[key] for key in _SETTINGS & set(settings)}
    )
    entries = plan(spec, identify=False).entries
    if len(entries) > 1:
        raise SpecError.at((), _ONE_RUN)
    cell = entries[0].cell
    criterion = entries[0].criterion
    if criterion.relative:
        cause = "a gap needs a known minimum, since one run is its own best; or give a value"
        raise SpecError.at(("success",), cause)
    if "success" in settings:
        return cell, criterion
    return cell, catalogue.function_of(cell.landscape).success or default_criterion(cell.landscape)


def _choice(function: Any) -> dict[str, Any]:
    """Write a function as a spec does. Text is an expression unless it looks like a name."""
    if isinstance(function, Function):
        return {"name": function.name}
    if isinstance(function, dict):
        return plain(function)
    named = re.fullmatch(r"[\w -]+", str(function)) and not re.search(r"\bx\b", str(function))
    return {"name" if named else "expression": plain(function)}


def _default(function: dict[str, Any]) -> str:
    blind = {
        letters(name) for name, known in catalogue.functions().items() if not known.has_gradient
    }
    lacking = letters(str(function.get("name"))) in blind and not function.get("finite_differences")
    usual, without_gradient = DEFAULT_METHODS
    return without_gradient if lacking else usual
