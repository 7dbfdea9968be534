"""A plug-in's code, as it is sent to workers and stored with a sweep."""

import hashlib
import importlib.util
import linecache
import os
import re
import sys
import sysconfig
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from optsweep.core.errors import OptsweepError

#: Stands before each definition in the code of a pickled method or function.
HEADING = '# File "{}", line {}\n'
#: The name of the module that a file is run in begins with this.
FILE_MODULE = "optsweep_plugin_"
PYTHON = sysconfig.get_python_version()

#: The kind, the name and the version of a method or a function. A plug-in's version is a hash of
#: its code, a dot, and one of all that it captures. An edition of it has a dot and a mark more.
Key = tuple[str, str, str]


class PluginError(OptsweepError):
    """A plug-in cannot be loaded, or is not there in the version that a cell needs."""


@dataclass(frozen=True)
class Source:
    """A file as it was when it was read, or a method or function of a running program.

    Attributes:
        path: serves only to name it.
        pickled: such a method or function. Its `code` is then only for people to read.
        imported: whether it is a module that Python finds by itself. It is kept, but never run.
        places: the working folder of whoever gave it, and then where their modules are.
    """

    path: str
    code: bytes
    pickled: bytes = b""
    imported: bool = False
    places: tuple[str, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            return cls(str(path), path.read_bytes(), places=places_here())
        except OSError as error:
            raise PluginError(f"cannot read the plug-in {path}: {error.strerror}") from None

    @cached_property
    def module(self) -> str:
        """A name of its own, so that two states of a file can be in use at once."""
        digest = hashlib.blake2b(self.pickled or self.code, digest_size=8)
        return FILE_MODULE + digest.hexdigest()

    @cached_property
    def id(self) -> str:
        parts = (
            part if isinstance(part, bytes) else ascii(part).encode() for part in astuple(self)
        )
        return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()

    @property
    def text(self) -> str:
        return importlib.util.decode_source(self.code)

    def enter(self) -> None:
        """Have this process find files and modules where the plug-in's user would, if it can."""
        with suppress(OSError, IndexError):
            os.chdir(self.places[0])
        sys.path += [place for place in self.places[1:] if place not in sys.path]

    def show_in_tracebacks(self) -> None:
        """Have tracebacks quote these lines, even if the file is elsewhere or has changed."""
        excerpts = [self.path, "1", self.text]
        if self.pickled:
            excerpts = re.split(HEADING.format("(.*)", r"(\d+)"), self.text)[1:]
        for path, first, text in zip(excerpts[::3], excerpts[1::3], excerpts[2::3], strict=True):
            lines, start = [*linecache.getlines(path)] if self.pickled else [], int(first) - 1
            own = (text.rstrip() + "\n").splitlines(keepends=True)
            lines += ["\n"] * (start - len(lines))
            lines[start : start + len(own)] = own
            linecache.cache[path] = (len(text), None, lines, path)


#: The code of each method and function.
Sources = dict[Key, tuple[Source, ...]]


@dataclass(frozen=True)
class Served(Source):
    """The source of one of a sweep's methods or functions, on its way to another process.

    Attributes:
        visit: a process imports it once for each of these.
        witness: a stored run that it must still agree with.
    """

    key: Key = ("", "", "")
    visit: str = ""
    witness: Any = field(default=None, compare=False)

    @classmethod
    def of(cls, key: Key, code: tuple[Source, ...]) -> "Served":
        """An entry point has only modules, which every process has installed."""
        own = next((each for each in code if not each.imported), Source("", b"", imported=True))
        return cls(own.path, own.code, own.pickled, own.imported, own.places, key)

    @property
    def plain(self) -> Source:
        return Source(self.path, self.code, self.pickled, self.imported, self.places)


def places_here() -> tuple[str, ...]:
    return tuple(str(Path(place).absolute()) for place in ["", *sys.path])
