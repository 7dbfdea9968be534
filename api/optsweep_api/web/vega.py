"""Vega, Vega-Lite and Vega-Embed as one script, from the copies inside vl-convert."""

import gzip
import importlib.metadata
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from optsweep.core.apart import apart

_bundling = threading.Lock()


@cache
def version() -> str:
    return importlib.metadata.version("vl-convert-python")


def gzipped(folder: Path) -> bytes:
    """Return the script. Bundling takes seconds, so it is done once and kept in `folder`."""
    with _bundling:
        return _kept_or_bundled(folder / f"vega-{version()}.js.gz")


@cache
def _kept_or_bundled(path: Path) -> bytes:
    if path.exists():
        return path.read_bytes()
    # In a child process, so that the server neither stalls nor keeps a JavaScript engine.
    script = apart(_bundle, "bundling Vega")
    with suppress(OSError):  # Results are still worth seeing when the disk is full.
        draft = path.with_suffix(".draft")
        draft.write_bytes(script)
        draft.replace(path)
    return script


def _bundle() -> bytes:
    import vl_convert

    return gzip.compress(vl_convert.javascript_bundle().encode())  # type: ignore[call-arg]
