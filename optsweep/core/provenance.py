"""What a run's numbers depend on besides its cell: the code and the kind of CPU."""

import hashlib
import platform
from functools import cache
from pathlib import Path


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


@cache
def source_digest(*files: str | Path) -> str:
    """Identify the contents of source files, wherever they lie."""
    return digest("\n".join(Path(file).read_text(encoding="utf-8") for file in files))


@cache
def machine() -> str:
    """Name the kind of CPU that kernels are compiled for. Runs are bit-identical on one kind."""
    from llvmlite import binding
    from numba import config

    name = config.CPU_NAME or binding.get_host_cpu_name()
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    return f"{platform.machine()}-{name}-{digest(features)[:6]}"
