"""Methods and functions of a running program, such as a notebook, with all that they capture.

Their version is a hash of their bytecode and their data, and not of where or when they were made.
"""

import ast
import copy
import dis
import functools
import hashlib
import io
import linecache
import marshal
import pickle
import reprlib
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from optsweep.catalogue.declarations import Declaration, kind_of
from optsweep.catalogue.dependencies import files_of, folder_of, is_library, own_modules
from optsweep.catalogue.source import HEADING, PluginError, Source, places_here
from optsweep.core import limits
from optsweep.kernels.fusing import fused
from optsweep.protocol.function import Function

_PYTHON = sysconfig.get_python_version()
_OURS = {"optsweep", *(f"optsweep_{p}" for p in ("workers", "db", "services", "api", "cli"))}
_CACHED = type(functools.cache(abs))
_FUSED = fused(abs).__code__


def packed(member: Declaration) -> Source:
    """Pickle a method or function. The user's own modules go with it, and libraries by name."""
    place = f"<{kind_of(member)} {member.name}>"
    if isinstance(member, Function):
        vars(member := copy.copy(member)).pop("version", None)
    home = getattr(getattr(member, "value", member), "__module__", None)
    with ExitStack() as stack:
        settled = cloudpickle.list_registry_pickle_by_value()
        for name, module in sys.modules.copy().items():
            own = name == home or _is_own(module)
            if own and name not in settled and getattr(module, "__name__", None) == name:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            (pickler := _Pickler(file := io.BytesIO(), namespace(place))).dump(member)
            imports = own_modules(_imports(function.__code__ for function in pickler.functions))
            header = " ".join([_PYTHON, f"{_fingerprint(member):x}", *imports]) + "\n"
        except Exception as error:
            raise PluginError(f"{place} uses something that cannot be sent: {error}") from None
    if (size := file.tell()) > limits.CODE_BYTES:
        raise PluginError(
            f"{place} captures {size // 10**6:,} MB; the limit is {limits.CODE_BYTES // 10**6} MB. "
            "Have it read its data from a file"
        )
    listing = "\n\n".join(_listing(pickler.functions, pickler.classes)).encode()
    places = *places_here(), *filter(None, map(folder_of, imports))
    return Source(place, listing, header.encode() + file.getvalue(), places=places)


def unpacked(source: Source) -> tuple[Declaration, str, dict[str, list[Path]]]:
    """Return the method or function, its version, and the modules that it imports as it runs."""
    python, version, *names = (file := io.BytesIO(source.pickled)).readline().decode().split()
    if python != _PYTHON:
        raise PluginError(f"{source.path} runs only in Python {python}, and this is {_PYTHON}")
    if lost := [name for name in names if not files_of(name)]:
        raise PluginError(f"{source.path} imports {lost[0]}, which cannot be found here")
    return pickle.load(file), version, {name: files_of(name) for name in names}


def _imports(codes: Iterable[CodeType]) -> bytes:
    """Return the import statements in some functions."""
    lines = b""
    for code in codes:
        steps = dis.get_instructions(code)
        lines += "".join(
            f"import {s.argval}\n" for s in steps if s.opname == "IMPORT_NAME" and s.argval
        ).encode()
        lines += _imports(each for each in code.co_consts if isinstance(each, CodeType))
    return lines


def namespace(place: str) -> str:
    """The name of the module that its code seems to be in, by which its data is found."""
    return "optsweep_plugin_" + place.strip("<>")


def _is_own(module: object) -> bool:
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    ours = str(getattr(module, "__name__", "")).partition(".")[0] in _OURS if file else True
    return not ours and str(file).endswith(".py") and not is_library(str(file))


class _Pickler(cloudpickle.Pickler):
    """Leaves out the marks by which a worker would take a new state of an object for an old one."""

    def __init__(self, file: Any, module: str = "") -> None:
        super().__init__(file)
        self.functions: list[FunctionType] = []
        self.classes: list[type] = []
        self._module = module

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # This keeps the name of its file, for tracebacks.
            return marshal.loads, (marshal.dumps(value, 2),)
        if type(value).__name__ == "CPUDispatcher":
            return _jitted, (value.py_func, value.targetoptions)
        if isinstance(value, _CACHED) and not _is_importable(value.__wrapped__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, FunctionType):
            if value.__code__ is _FUSED:
                return fused, (value.__wrapped__,)  # type: ignore[attr-defined]
            self.globals_ref.setdefault(id(value.__globals__), {"__name__": self._module})
        parts = super().reducer_override(value)
        if parts is NotImplemented or len(parts) == 2:
            return parts
        if isinstance(value, FunctionType):
            self.functions.append(value)
            return parts
        self.classes.append(value)
        make, (*arguments, _, extra), *rest = parts
        return make, (*arguments, None, extra), *rest


def _is_importable(function: Any) -> bool:
    module = sys.modules.get(getattr(function, "__module__", ""))
    local = "<locals>" in getattr(function, "__qualname__", "")
    return bool(module) and not (local or _is_own(module) or function.__module__ == "__main__")


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _jitted(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    import numba

    return numba.jit(**options)(function)


class _Hasher(_Pickler):
    """Numbers stand for what would pickle differently from one process to the next."""

    def persistent_id(self, value: Any) -> int | None:
        if type(value) is str:
            return _digest(ascii(value).encode())
        if type(value) in (set, frozenset):
            return _fingerprint(sorted(map(_fingerprint, value)))
        if type(value) is CodeType:
            names = "code", "consts", "names", "varnames", "freevars", "argcount", "kwonlyargcount"
            return _fingerprint([getattr(value, f"co_{n}") for n in (*names, "exceptiontable")])
        return None

    def reducer_override(self, value: Any) -> Any:
        parts = super().reducer_override(value)
        if self.functions and self.functions[-1] is value:
            parts[2][1].pop("_cloudpickle_submodules")  # Those that happen to be imported by now.
        return parts


def _fingerprint(value: Any) -> int:
    _Hasher(file := io.BytesIO()).dump(value)
    return _digest(file.getbuffer())


def _digest(data: Any) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=12).digest())


def _listing(functions: list[FunctionType], classes: list[type]) -> Iterator[str]:
    """Yield the captured values in brief, and the definitions without the rest of their files."""
    starts: dict[str, set[int]] = {}
    captured: dict[str, Any] = {}
    for function in functions:
        code = function.__code__
        starts.setdefault(code.co_filename, set()).add(code.co_firstlineno)
        captured |= _captured(function)
    names = {each.__name__ for each in classes}
    found = [
        (HEADING.format(path, line) + text, name)
        for path, lines in starts.items()
        for line, text, name in _definitions("".join(linecache.getlines(path)), lines, names)
    ]
    for kind in (each for each in classes if each.__name__ not in {name for _, name in found}):
        own = {k: getattr(v, "default", v) for k, v in vars(kind).items() if k[0] != "_"}
        captured[f"class {kind.__name__}({kind.__mro__[1].__name__})"] = own
    brief = {k: " ".join(reprlib.repr(v).split()) for k, v in captured.items() if _is_data(v)}
    yield "".join(f"# {name} = {text}\n" for name, text in brief.items()) or "# It has no data.\n"
    yield from (text for text, _ in found)


def _captured(function: FunctionType) -> dict[str, Any]:
    state = cloudpickle.cloudpickle._function_getstate(function)[1]
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    contents = cloudpickle.cloudpickle._get_cell_contents
    return state["__globals__"] | {name: contents(cell) for name, cell in cells}


def _is_data(value: object) -> bool:
    return not (callable(value) or isinstance(value, ModuleType))


def _definitions(text: str, starts: set[int], classes: set[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the first line, the text and the name of each outermost one that is wanted."""
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:  # A cell may hold IPython's own syntax.
        yield 1, text, ""
        return
    lines, end = text.splitlines(keepends=True), 0
    kinds = ast.FunctionDef | ast.ClassDef | ast.Lambda
    for node in sorted((n for n in nodes if isinstance(n, kinds)), key=lambda node: node.lineno):
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        wanted = node.name in classes if isinstance(node, ast.ClassDef) else first in starts
        if wanted and first > end:
            end = node.end_lineno or first
            yield first, "".join(lines[first - 1 : end]), getattr(node, "name", "")
