"""Which commands there are. This is read from their source, since importing all of it is slow.

A command is a public function of a module in `commands/`, or a view: a class in `optsweep.views`
that sets `command` to a name. Its docstring is its help.
"""

import ast
import importlib
import importlib.util
import pkgutil
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import NamedTuple

#: The modules of `commands/`, in the order of the help. The views follow them.
MODULES = (
    "run",
    "sweeps",
    "sharing",
    "slurm",
    "reproduce",
    "catalogue",
    "check",
    "serve",
    "token",
    "plot",
    "export",
)


class Command(NamedTuple):
    name: str
    help: str | None
    module: str
    #: The name of the function or the view in that module.
    attribute: str

    def load(self) -> Callable[..., None]:
        defined = getattr(importlib.import_module(self.module), self.attribute)
        if not isinstance(defined, type):
            return defined
        from optsweep_cli.view_commands import command_of

        return command_of(defined)


def commands() -> Iterator[Command]:
    """Yield them all. A file is read only once its turn has come."""
    for name in MODULES:
        yield from _functions_in(f"optsweep_cli.commands.{name}")
    package = importlib.util.find_spec("optsweep.views")
    assert package
    for module in pkgutil.iter_modules(package.submodule_search_locations, "optsweep.views."):
        yield from _views_in(module)


def _functions_in(module: str) -> Iterator[Command]:
    for node in _statements(importlib.util.find_spec(module)):
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield Command(node.name.rstrip("_"), ast.get_docstring(node), module, node.name)


def _views_in(module: pkgutil.ModuleInfo) -> Iterator[Command]:
    # `importlib.util.find_spec` would import the package.
    for node in _statements(module.module_finder.find_spec(module.name, None)):
        if not isinstance(node, ast.ClassDef):
            continue
        if name := _command_set_by(node):
            yield Command(name, ast.get_docstring(node), module.name, node.name)


def _command_set_by(view: ast.ClassDef) -> str | None:
    for node in view.body:
        if isinstance(node, ast.Assign) and "command" in map(ast.unparse, node.targets):
            return ast.literal_eval(node.value)
    return None


def _statements(module: ModuleSpec | None) -> list[ast.stmt]:
    assert module
    assert module.origin
    return ast.parse(Path(module.origin).read_bytes()).body
