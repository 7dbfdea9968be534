"""One module for each view of a sweep: its query, its answer, and that answer's table and chart.

A view's routes, its command, its tab on the page and its downloads all follow from its class.
"""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

from optsweep.planning.questions import question_of
from optsweep.views.base import View


@cache
def views() -> dict[str, type[View]]:
    """Every view, by the name of its command."""
    modules = (
        importlib.import_module(m.name) for m in pkgutil.iter_modules(__path__, f"{__name__}.")
    )
    found = {value for module in modules for value in vars(module).values() if _is_view(value)}
    return {
        view.command: view for view in sorted(found, key=lambda view: (view.position, view.command))
    }


def opening(spec: Mapping[str, Any]) -> tuple[str, str]:
    """The views that answer a resolved spec's question: as text, and as a picture."""
    return question_of(spec).opening


def _is_view(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, View) and "command" in vars(value)
