"""Vega, Vega-Lite and Vega-Embed as one script, from the copies inside vl-convert."""

import gzip
import importlib.metadata
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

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
    child = [sys.executable, "-P", "-m", __name__]
    script = gzip.compress(subprocess.run(child, stdout=subprocess.PIPE, check=True).stdout)
    with suppress(OSError):  # Results are still worth seeing when the disk is full.
        draft = path.with_suffix(".draft")
        draft.write_bytes(script)
        draft.replace(path)
    return script


if __name__ == "__main__":
    import vl_convert

    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    sys.stdout.buffer.write(bundle.encode())
