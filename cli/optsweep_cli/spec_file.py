"""A spec in a file, or on standard input."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from optsweep.core import limits
from optsweep.core.errors import OptsweepError, SpecError


def read_content(file: Path) -> Any:
    from optsweep.spec.model import Spec
    from optsweep.spec.reading import load_spec

    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as source:
        content = load_spec(source.read(limits.SPEC_BYTES + 1))
    return content if isinstance(content, dict) else Spec.check(content)


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Put the file's name before each of its faults."""
    try:
        yield
    except SpecError as error:
        raise OptsweepError("\n".join(f"{file}: {fault}" for fault in error.faults)) from None
