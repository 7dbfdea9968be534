"""Compiling kernels, and keeping them on disk.

Numba's own cache is not safe with several writers, and does not notice a change to a function that
a kernel calls. So each kind of CPU and each version of this package gets its own folder, and one
process at a time compiles or loads a kernel.
"""

import importlib.util
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

from optsweep.provenance import digest, machine, source_digest

F = TypeVar("F", bound=Callable[..., Any])

# No fast-math: every sum keeps the order in which it is written, and NaN and infinity stay honest.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


@cache
def cache_folder() -> Path:
    root = os.environ.get("OPTSWEEP_CACHE") or platformdirs.user_cache_dir("optsweep")
    here = Path(__file__).parent
    code = source_digest(*sorted(here.glob("*.py")), here.parent / "arrays.py")
    folder = Path(root) / f"{machine()}-numba{numba.__version__}-{code}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def inline(function: F) -> F:
    """Compile a function into each kernel that calls it."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def kernel(function: F) -> F:
    """Compile a function when it is first called from Python, or load it from the disk."""
    with global_compiler_lock:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        dispatcher = numba.njit(function, cache=True, nogil=True, **_OPTIONS)
        numba.config.CACHE_DIR = usual
    compile_unguarded = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        with FileLock(cache_folder() / f"{function.__module__}.{function.__name__}.lock"):
            return compile_unguarded(signature)

    dispatcher.compile = compile_alone
    return dispatcher


def load_generated(source: str) -> Any:
    """Import generated code as a module. Numba caches only functions that have a file."""
    name = f"optsweep_formula_{digest(source)}"
    path = cache_folder() / f"{name}.py"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            path.with_suffix(".part").write_text(source, encoding="utf-8")
            path.with_suffix(".part").replace(path)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
