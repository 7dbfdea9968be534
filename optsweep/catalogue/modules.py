"""The user's own modules, as opposed to libraries. Only the former are part of a plug-in."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.metadata import distributions, entry_points
from pathlib import Path
from types import ModuleType

from optsweep.catalogue.source import FILE_MODULE, Source

ENTRY_POINTS = "optsweep"
_OURS = {"optsweep", *(f"optsweep_{p}" for p in ("workers", "db", "services", "api", "cli"))}
_NEVER_OWN = _OURS | sys.stdlib_module_names


def is_own(name: str) -> bool:
    """Whether the module that was imported under this name is the user's."""
    package = None if name.startswith("__") else sys.modules.get(name.partition(".")[0])
    return name.startswith(FILE_MODULE) or is_own_package(getattr(package, "__spec__", None))


def own_modules() -> list[str]:
    return sorted(filter(is_own, [*sys.modules]))


def is_own_package(spec: ModuleSpec | None) -> bool:
    if spec is None or spec.name.partition(".")[0] in _NEVER_OWN:
        return False
    place = next(iter(spec.submodule_search_locations or ()), spec.origin)
    return isinstance(place, str) and _lies_outside_libraries(spec.name, place)


@cache
def _lies_outside_libraries(package: str, place: str) -> bool:
    path = Path(place).resolve()
    in_site = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    if (in_site or path.name in _installed_in(path.parent)) and package not in plugin_packages():
        return False
    # Compiled code can be neither sent nor imported afresh.
    compiled = path.rglob(f"*{EXTENSION_SUFFIXES[0]}")
    return path.suffix == ".py" or (path.is_dir() and not any(compiled))


@cache
def plugin_packages() -> set[str]:
    return {entry.module.partition(".")[0] for entry in entry_points(group=ENTRY_POINTS)}


@cache
def _installed_in(folder: Path) -> set[str]:
    """The packages that an installer has put in a folder, such as one on `PYTHONPATH`."""
    records = (each.read_text("RECORD") or "" for each in distributions(path=[str(folder)]))
    return {line.split(",")[0].split("/")[0] for text in records for line in text.splitlines()}


class Imports:
    """The user's modules that some code has imported, kept from all other code in the process."""

    def __init__(self) -> None:
        self._modules: dict[str, ModuleType] = {}
        self._path = [*sys.path]

    @contextmanager
    def in_force(self) -> Iterator[None]:
        others, path = set(sys.modules), [*sys.path]
        sys.modules.update(self._modules)
        sys.path[:] = self._path
        try:
            yield
        finally:
            own = [name for name in sys.modules.keys() - others if is_own(name)]
            self._modules = {name: sys.modules.pop(name) for name in own}
            self._path = [*sys.path]
            sys.path[:] = path


def excerpts(used: set[str]) -> list[Source]:
    """Return the imported modules that these names lead to, less what nothing refers to."""
    files = {name: getattr(sys.modules[name], "__file__", None) for name in own_modules()}
    names, found, known = set(used), {}, 0
    while known < len(names):
        known = len(names)
        for name, file in files.items():
            if file and names.issuperset(name.split(".")) and Path(file).is_file():
                text = Path(file).read_bytes()
                statements = ast.parse(text).body
                kept = ast.Module([node for node in statements if _is_needed(node, names)], [])
                names |= mentioned(kept)
                code = text if len(kept.body) == len(statements) else ast.unparse(kept).encode()
                path = name.replace(".", "/") + ("/__init__" if "__init__." in file else "")
                found[name] = Source(f"{path}.py", code, imported=True)
    return list(found.values())


def _is_needed(statement: ast.stmt, names: set[str]) -> bool:
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]) | ast.ClassDef(name=name):
            return name in names
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return not names.isdisjoint(mentioned(target))
    return not ast.unparse(statement).startswith("if __name__ == '__main__'")


def mentioned(tree: ast.AST) -> set[str]:
    """Every variable, attribute and module that some code names."""
    fields = ("id", "attr", "name", "module")
    words = (getattr(node, field, None) for node in ast.walk(tree) for field in fields)
    return {part for word in words if word for part in word.split(".")}
