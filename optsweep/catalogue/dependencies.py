"""The user's own modules that a plug-in imports. They are part of its version."""

import ast
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path


def files_of(package: str) -> list[Path]:
    """The source files of a top-level module or package, which is not imported for this."""
    spec = importlib.util.find_spec(package)
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        return [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    return [Path(spec.origin)] if spec and spec.origin and spec.origin.endswith(".py") else []


def folder_of(package: str) -> str | None:
    """Where Python must look to find it."""
    spec = importlib.util.find_spec(package)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return str(Path(place).absolute().parent) if place else None


def own_modules(*codes: bytes) -> dict[str, list[Path]]:
    """The files of each module that this code imports, directly or not, but for libraries."""
    names, files = sorted({name for code in codes for name in _imported_by(code)}), {}
    for name in names:  # The list grows on the way.
        if _is_own(name):
            files[name] = files_of(name)
            imported = {each for file in files[name] for each in _imported_by(as_first_read(file))}
            names += sorted(imported.difference(names))
    return files


@lru_cache(maxsize=1024)
def essence(code: bytes) -> str:
    """Code without its comments, docstrings and layout."""
    try:
        tree = ast.parse(code)
    except SyntaxError:  # It says so itself if it is ever imported.
        return ""
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)


@cache
def as_first_read(file: Path) -> bytes:
    """Python imports a module once, so this is the code that the process goes on running."""
    return file.read_bytes()


def has_changed(file: Path) -> bool:
    return not file.exists() or essence(file.read_bytes()) != essence(as_first_read(file))


def _is_own(name: str) -> bool:
    if name in sys.stdlib_module_names or name in ("optsweep", "__main__"):
        return False
    spec = importlib.util.find_spec(name)
    place = next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None
    return place is not None and not is_library(place)


def is_library(path: str) -> bool:
    return path.startswith(_libraries())


@cache
def _libraries() -> tuple[str, ...]:
    folders = *site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")
    return tuple(folder + os.sep for folder in folders)


def _imported_by(code: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(code)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
