"""Pickle the user's code by value, with only what it uses. Stored pickles name functions here."""

import functools
import marshal
import os
import sys
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from optsweep.catalogue.modules import is_own
from optsweep.kernels.fusing import fused

_CACHED = type(functools.cache(abs))
_FUSED = fused(abs).__code__


class Pickler(cloudpickle.Pickler):
    """Of the user's modules it takes the attributes that are among `names`."""

    def __init__(self, file: Any, names: set[str]) -> None:
        super().__init__(file)
        self._names = names

    def reducer_override(self, value: Any) -> Any:
        kind = type(value).__name__
        if isinstance(value, type(os.environ)):  # Whoever loads the pickle has their own.
            return getattr, (os, "environ" if value is os.environ else "environb")
        if isinstance(value, ModuleType):
            name = value.__name__
            if is_own(name) or name == "__main__" or name not in sys.modules:
                return ModuleType, (name,), used_of(value, self._names)
        if isinstance(value, CodeType):  # This keeps the name of its file, for tracebacks.
            return marshal.loads, (marshal.dumps(value),)
        if kind == "CPUDispatcher":
            signatures = [] if value._can_compile else value.nopython_signatures
            typed = [(each.return_type, each.args) for each in signatures]
            return _jitted, (value.py_func, value.targetoptions, typed, value.locals)
        if kind == "DUFunc":
            inner = value._dispatcher
            signatures = [each.signature for each in inner.overloads.values() if value._frozen]
            typed = [(each.return_type, each.args) for each in signatures]
            return _vectorized, (inner.py_func, inner.targetoptions, typed, value.identity)
        if kind == "GUFunc":
            return _called, (type(value)._rebuild, value._reduce_states())
        if isinstance(value, _CACHED):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if is_fused(value):
            return fused, (value.__wrapped__,)
        parts = super().reducer_override(value)
        if parts is NotImplemented or len(parts) == 2 or not isinstance(value, type):
            return parts
        # By this mark of a class, a worker would take a new state of it for one that it knows.
        make, (*arguments, _mark, extra), *rest = parts
        return make, (*arguments, None, extra), *rest


def used_of(module: ModuleType, names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if name in names}


def is_fused(value: Any) -> bool:
    return isinstance(value, FunctionType) and value.__code__ is _FUSED


def eraser(value: Any) -> Callable[[], None] | None:
    """Return what empties a cache or a compiled function, if this is one that is still empty."""
    if isinstance(value, _CACHED) and not value.cache_info().currsize:
        return value.cache_clear
    if type(value).__name__ == "CPUDispatcher" and not value.overloads:
        return value._reset_overloads
    return None


def _called(function: Callable[..., Any], keywords: dict[str, Any]) -> Any:
    return function(**keywords)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _jitted(function: Any, options: Any, typed: Sequence[Any] = (), locals: Any = None) -> Any:
    import numba

    signatures = [result(*arguments) for result, arguments in typed]
    return numba.jit(signatures or None, locals=locals or {}, **options)(function)


def _vectorized(function: Any, options: Any, typed: Sequence[Any], identity: Any) -> Any:
    import numba

    signatures = [result(*arguments) for result, arguments in typed]
    return numba.vectorize(signatures, identity=identity, **options)(function)
