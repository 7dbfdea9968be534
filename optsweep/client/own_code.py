"""One client's plug-ins: files, and the methods and functions of its own program."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optsweep.core.errors import SpecError

if TYPE_CHECKING:
    from optsweep.catalogue.declarations import Declaration
    from optsweep.catalogue.source import Source
    from optsweep.client.handover import Challenge

#: By its address, each method and function in a sweep's spec, and that sweep. A spec is a plain
#: dictionary, and these entries are what its copies share.
_origins: dict[int, tuple[dict[str, Any], str]] = {}


def from_sweep(spec: dict[str, Any], sweep: str) -> dict[str, Any]:
    """Have this spec, when it is submitted again, mean the code that the sweep had."""
    _origins.update({id(entry): (entry, sweep) for _, entry in _entries(spec)})
    return spec


def origins_of(spec: Any) -> dict[tuple[str, str], str]:
    return {
        (kind, entry["name"]): _origins[id(entry)][1]
        for kind, entry in _entries(spec)
        if id(entry) in _origins and isinstance(entry.get("name"), str)
    }


def _entries(spec: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(spec, dict):
        return
    for kind in ("method", "function"):
        given = spec.get(kind)
        entries = given if isinstance(given, list) else [given]
        for entry in entries:
            yield kind, entry


class OwnCode:
    """What a spec has held once can be named in later ones."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._files = list(files)
        self._members: dict[tuple[str, str], Declaration] = {}
        self._variables: dict[tuple[str, str], list[tuple[dict[str, Any], str]]] = {}

    def add(self, values: Iterable[Any]) -> dict[tuple[str, str], "Declaration"]:
        """Take in declared methods and functions, and return them by their kinds and names."""
        from optsweep.catalogue.declarations import built_in, check_names, kind_of, letters

        ours = {id(member) for member in built_in().members}
        members = {id(value): value for value in map(checked, values) if id(value) not in ours}
        check_names([("another one given here", list(members.values()))])
        found = {(kind_of(member), letters(member.name)): member for member in members.values()}
        self._members |= found
        self._variables |= {key: _variables(member) for key, member in found.items()}
        return found

    def sources(
        self, spec: Any = None, held: Iterable[Any] = ()
    ) -> "tuple[tuple[Source, ...], Callable[[list[Challenge]], object]]":
        """Return the code as it is now: all of it, or what a spec needs that `held` some itself.

        With it comes a function that refuses the server's answers unless they are the same here.
        """
        if not (self._files or self._members or held):
            return (), id
        from optsweep.catalogue.declarations import letters
        from optsweep.catalogue.source import Source
        from optsweep.client.submitter import compare, packed_afresh
        from optsweep.planning.names import names_in

        given = self.add(held)
        named = {(kind, letters(name)) for kind, _, name in names_in(spec)}
        keys = [key for key in self._members if spec is None or key in named]
        members = {key: given.get(key) or self._latest(key) for key in keys}
        sent = {key: (member, packed_afresh(member)) for key, member in members.items()}
        sources = *map(Source.read, self._files), *(source for _, source in sent.values())
        return sources, partial(compare, sent=sent, files=self._files)

    def _latest(self, key: tuple[str, str]) -> "Declaration":
        """A notebook may have defined it anew since it was given."""
        member = self._members[key]
        for space, variable in self._variables[key]:
            now: Any = space.get(variable)
            is_another = type(now) is type(member) and now is not member
            if is_another and getattr(now, "name", None) == member.name:
                return now
        return member


def checked(value: Any) -> "Declaration":
    from optsweep.catalogue.declarations import declared

    if declared(value):
        return value
    name = getattr(value, "__name__", repr(value))[:60]
    if isinstance(value, type):
        raise SpecError.at((), f"{name} must subclass Method or Solver, and have its own `name`")
    raise SpecError.at((), f"declare {name} with @optsweep.function(bounds=...) to sweep it")


def _variables(member: "Declaration") -> list[tuple[dict[str, Any], str]]:
    """Return where it is bound: in the notebook, or in the module that defines it."""
    home = getattr(getattr(member, "value", member), "__module__", "")
    spaces = (vars(sys.modules[name]) for name in ("__main__", home) if name in sys.modules)
    pairs = ((space, name) for space in spaces for name in [*space] if space[name] is member)
    return [(space, name) for space, name in pairs if not name.startswith("_")]
