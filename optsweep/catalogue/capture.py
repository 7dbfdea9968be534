"""What a method or function consists of: its code, and the values that this code refers to.

Its identity is a hash of those, whether it comes from a file, a package or a notebook. What it
takes from elsewhere as it runs cannot be seen here, and is checked by recomputing.
"""

import ctypes
import dis
import hashlib
import importlib.util
import itertools
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

from optsweep.catalogue.declarations import Declaration
from optsweep.catalogue.modules import is_own, is_own_package
from optsweep.catalogue.pickling import Pickler, eraser, is_fused, used_of
from optsweep.core.provenance import digest

#: What stands in a class, and has no bearing on its numbers.
_INCIDENTAL = ("__annotate", "_abc_impl", "__doc__", "__firstlineno__")


class Capture:
    """Follows the references from a method or function. Libraries count by their names alone.

    Attributes:
        definitions: the functions, classes and modules that it reaches.
        parts: what each of those refers to, by the definition's position and the part's name.
        names: all that their code mentions. Of a module, only these are used.
        erasers: each empties a cache or a compiled function that is empty now.
        complete: whether it could look into everything.
    """

    def __init__(self, member: Declaration, local: bool = False) -> None:
        """A `local` one serves only this process. It imports nothing, and tells all paths apart."""
        self.definitions: list[Any] = []
        self.parts: dict[tuple[int, str], Any] = {}
        self.names: set[str] = set()
        self.erasers: list[Callable[[], None]] = []
        self.complete = True
        self._positions: dict[int, int] = {}
        self._local = local
        fields = {k: v for k, v in vars(member).items() if k not in ("summary", "version")}
        digests = [self._digest(member if isinstance(member, type) else (type(member), fields))]
        while parts := dict(self._new_parts()):
            self.parts |= parts
            digests += [name + self._digest(value) for (_, name), value in parts.items()]
        functions = (each for each in self.definitions if isinstance(each, FunctionType))
        codes = (self._digest(each.__code__) for each in functions if not is_library(each))
        self.code = digest(" ".join(sorted(codes)))
        self.whole = digest(" ".join(digests))

    def _new_parts(self) -> Iterator[tuple[tuple[int, str], Any]]:
        for position, definition in enumerate(self.definitions):
            for name, value in self._parts_of(definition):
                if (position, name) not in self.parts:
                    yield (position, name), value

    def _parts_of(self, definition: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(definition, FunctionType):
            yield from self._parts_of_function(definition)
        elif isinstance(definition, ModuleType):
            yield from sorted(used_of(definition, self.names).items())
        else:
            yield "__bases__", (type(definition), definition.__bases__)
            for name, value in sorted(vars(definition).items()):
                is_data_of_python = name.startswith("__") and not callable(value)
                if not (is_data_of_python or name.startswith(_INCIDENTAL)):
                    yield name, value

    def _parts_of_function(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        code = function.__code__
        yield "__code__", code
        yield "__defaults__", function.__defaults__
        yield "__kwdefaults__", function.__kwdefaults__
        yield "__dict__", vars(function)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The cell is empty.
                yield name, cell.cell_contents
        if is_library(function):
            return
        steps = _steps(code)
        reflects = ("LOAD_GLOBAL", "getattr") in steps
        for k, (operation, name) in enumerate(steps):
            names_something = operation.endswith(("_ATTR", "_METHOD", "_GLOBAL", "_NAME", "_FROM"))
            if isinstance(name, str) and (names_something or reflects):
                self.names.update(name.split("."))
            is_global = operation.endswith(("_GLOBAL", "LOAD_NAME")) and name != "__name__"
            if is_global and name in function.__globals__:
                yield name, function.__globals__[name]
            if operation == "IMPORT_NAME" and not self._local:
                (_, level), (_, wanted) = steps[k - 2 : k]
                with suppress(Exception):  # A run that comes to this import reports it.
                    if level or is_own_package(importlib.util.find_spec(name.partition(".")[0])):
                        module = __import__(name, function.__globals__, None, wanted or (), level)
                        yield f"import {name}", module

    def _digest(self, value: Any) -> str:
        hashed = hashlib.blake2b(digest_size=12)
        try:
            _Hasher(SimpleNamespace(write=hashed.update), self).dump(value)
        except Exception:  # A file may hold what cannot be pickled, such as a shared library.
            self.complete = False
            return type(value).__name__
        return hashed.hexdigest()

    def stand_in(self, value: Any) -> Any:
        """Return what to hash in place of a value whose pickle would vary between processes."""
        kind = type(value)
        if kind is str or isinstance(value, PurePath):  # A scratch folder is new in each process.
            is_scratch = str(value).startswith(("/tmp/", tempfile.gettempdir() + "/"))
            return b"" if is_scratch and not self._local else ascii(value).encode()
        if kind in (set, frozenset):
            return " ".join(sorted(map(self._digest, value))).encode()
        if kind is CodeType:
            arguments = value.co_varnames, value.co_argcount, value.co_kwonlyargcount
            return self._digest((_steps(value), arguments, value.co_exceptiontable)).encode()
        if isinstance(value, ctypes.CDLL):
            raise TypeError("it holds nothing but an address")
        if kind is TypeVar or kind.__module__.startswith("numba.core.types"):
            return repr(value).encode()
        if erase := eraser(value):
            self.erasers.append(erase)
        if isinstance(value, FunctionType | type | ModuleType) and not _goes_by_name(value):
            if id(value) not in self._positions:
                self._positions[id(value)] = len(self.definitions)
                self.definitions.append(value)
            return self._positions[id(value)]
        return None


class _Hasher(Pickler):
    def __init__(self, file: Any, capture: Capture) -> None:
        super().__init__(file, capture.names)
        self._capture = capture

    def persistent_id(self, value: Any) -> int | None:
        # Numbers are the commonest by far, and a number is never remembered by its address.
        if type(value) in (float, int) or is_fused(value):
            return None
        stand_in = self._capture.stand_in(value)
        return int.from_bytes(b"\1" + stand_in) if isinstance(stand_in, bytes) else stand_in


def is_library(function: FunctionType) -> bool:
    name = function.__globals__.get("__name__", "__main__")
    imported = getattr(sys.modules.get(name), "__file__", None) == function.__code__.co_filename
    return imported and name != "__main__" and not is_own(name)


def _goes_by_name(value: Any) -> bool:
    if isinstance(value, ModuleType):
        name = value.__name__
        return sys.modules.get(name) is value and name != "__main__" and not is_own(name)
    module = sys.modules.get(str(value.__module__))
    if module is None or not _goes_by_name(module):
        return False
    found: Any = module
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value or value.__module__ == "builtins"


@lru_cache(maxsize=4096)
def _steps(code: CodeType) -> list[tuple[str, Any]]:
    """The instructions of some code and of the code within it, without what its layout decides."""
    padding = ("NOP", "EXTENDED_ARG")
    steps = [(s.opname, s.argval) for s in dis.get_instructions(code) if s.opname not in padding]
    found: list[tuple[str, Any]] = []
    for (operation, value), following in itertools.pairwise([*steps, ("", None)]):
        if isinstance(value, CodeType):
            found += [("BEGIN", value.co_varnames), *_steps(value), ("END", None)]
        elif not (following[0] == "STORE_NAME" and following[1] in _INCIDENTAL):
            found.append((operation, value))
    return found
