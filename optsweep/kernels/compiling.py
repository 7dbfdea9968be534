"""Compiling kernels, and keeping them on disk.

Numba's own cache is not safe with several writers, and does not notice a change to a function that
a kernel calls. So each kind of CPU and each version of this package gets its own folder, and one
process at a time compiles or loads a kernel.
"""

import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from filelock import BaseFileLock, FileLock
from llvmlite import binding
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import ArrayLike

from optsweep.core.arrays import run_kernel
from optsweep.core.provenance import digest, machine, source_digest
from optsweep.core.pulse import pulse

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")

# No fast-math: every sum keeps the order in which it is written, and NaN and infinity stay honest.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def cache_folder() -> Path:
    root = os.environ.get("OPTSWEEP_CACHE") or platformdirs.user_cache_dir("optsweep")
    here = Path(__file__).parent
    constants = (here.parent / "core" / name for name in ("arrays.py", "history.py"))
    code = source_digest(*sorted(here.glob("*.py")), *constants)
    folder = Path(root) / f"{machine()}-numba{numba.__version__}-{code}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _lock(name: str) -> BaseFileLock:
    """Each kind of lock has its own files: one would take another's for a lock that is held."""
    return FileLock(cache_folder() / f"{name}.{FileLock.__name__}")


def inline(function: F) -> F:
    """Compile a function into each kernel that calls it."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)


def kernel(function: F) -> F:
    """Compile a function when it is first called from Python, or load it from the disk.

    It is compiled once, for the types of that call widened to 64-bit integers and any strides.
    """
    with global_compiler_lock:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        dispatcher = numba.njit(function, cache=True, nogil=True, **_OPTIONS)
        numba.config.CACHE_DIR = usual
    compile_unguarded = dispatcher.compile

    def compile_alone(signature: tuple[types.Type, ...]) -> Any:
        with pulse.compilation(), _lock(f"{function.__module__}.{function.__name__}"):
            if not dispatcher.signatures:
                with _in_written_order():
                    compile_unguarded(tuple(map(_widened, signature)))
                dispatcher.disable_compile()
        return dispatcher

    dispatcher.compile = compile_alone
    return dispatcher


def operation(function: Callable[..., R]) -> Callable[..., R]:
    """Make a kernel whose arguments are anything that broadcasts to (runs, points, m)."""
    compiled = kernel(function)

    @wraps(function)
    def call(*arrays: ArrayLike, **named: ArrayLike) -> R:
        if named:
            arrays = inspect.signature(function).bind(*arrays, **named).args
        return run_kernel(compiled, function.__name__, arrays)

    return call


def _widened(kind: types.Type) -> types.Type:
    if isinstance(kind, types.Integer):
        return types.int64
    if not isinstance(kind, types.Array):
        return kind
    # Batches come from users' code too, and may be read-only. Only `memory` writes to them.
    return kind.copy(layout="A", readonly=kind.ndim == 3 and kind.dtype == types.float64)


@contextmanager
def _in_written_order() -> Iterator[None]:
    """Keep LLVM from reordering instructions.

    It would finish one half of a vector before it starts the other, which leaves the CPU waiting
    for each result of a polynomial. That makes sin and cos a third slower with AVX2.
    """
    with global_compiler_lock:
        binding.set_option("", "-enable-misched=false")
        try:
            yield
        finally:
            binding.set_option("", "-enable-misched=true")


def load_generated(source: str) -> Any:
    """Import generated code as a module. Numba caches only functions that have a file."""
    name = f"optsweep_generated_{digest(source)}"
    path = cache_folder() / f"{name}.py"
    with _lock(name):
        if not path.exists():
            path.with_suffix(".part").write_text(source, encoding="utf-8")
            path.with_suffix(".part").replace(path)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
