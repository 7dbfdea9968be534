"""One client's plug-ins: files, and the methods and functions of its own program."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optsweep.core.errors import SpecError

if TYPE_CHECKING:
    from optsweep.catalogue.declarations import Declaration
    from optsweep.catalogue.source import Source


class OwnCode:
    """What a spec has held once can be named in later ones."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._files = list(files)
        self._members: dict[tuple[str, str], Declaration] = {}

    def add(self, values: Iterable[Any]) -> dict[tuple[str, str], "Declaration"]:
        """Take in declared methods and functions, and return them by their kinds and names."""
        from optsweep.catalogue.declarations import built_in, check_names, kind_of, letters

        ours = {id(member) for member in built_in().members}
        members = {id(value): value for value in map(checked, values) if id(value) not in ours}
        check_names([("another one given here", list(members.values()))])
        found = {(kind_of(member), letters(member.name)): member for member in members.values()}
        self._members |= found
        return found

    def sources(self, spec: Any = None, held: Iterable[Any] = ()) -> "tuple[Source, ...]":
        """Return the code as it is now: all of it, or what a spec needs that `held` some itself."""
        if not (self._files or self._members or held):
            return ()
        from optsweep.catalogue.declarations import letters
        from optsweep.catalogue.pickling import packed
        from optsweep.catalogue.source import Source
        from optsweep.spec.checking import names_in

        given, named = self.add(held), {(kind, letters(name)) for kind, _, name in names_in(spec)}
        keys = [key for key in self._members if spec is None or key in named]
        members = (given.get(key) or _latest(self._members[key]) for key in keys)
        return *map(Source.read, self._files), *map(packed, members)


def checked(value: Any) -> "Declaration":
    from optsweep.catalogue.declarations import declared

    if declared(value):
        return value
    name = getattr(value, "__name__", repr(value))[:60]
    if isinstance(value, type):
        raise SpecError.at((), f"{name} must subclass Method or Solver, and have its own `name`")
    raise SpecError.at((), f"declare {name} with @optsweep.function(bounds=...) to sweep it")


def _latest(member: "Declaration") -> "Declaration":
    """A notebook may have defined it anew since it was given."""
    own: Any = getattr(member, "value", member)
    module = sys.modules.get(getattr(own, "__module__", ""))
    now = getattr(module, getattr(own, "__qualname__", ""), None)
    return now if type(now) is type(member) and getattr(now, "name", 0) == member.name else member
