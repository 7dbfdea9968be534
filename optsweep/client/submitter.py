"""Compare what a client's code computes in its own process with what it computes for the server.

The two can differ in whatever is not sent: the environment, a library's settings, or a module.
"""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from optsweep import catalogue
from optsweep.catalogue import registry
from optsweep.catalogue.capture import Capture
from optsweep.catalogue.declarations import Declaration, letters
from optsweep.catalogue.evidence import SAME, alike, same_probes
from optsweep.catalogue.modules import Imports
from optsweep.catalogue.packing import packed
from optsweep.catalogue.source import Key, PluginError, Source
from optsweep.client.handover import Challenge
from optsweep.core.apart import apart
from optsweep.engine.preparing import prepare
from optsweep.engine.rechecking import sample

#: Code may count its calls or remember their values. By what a comparison left, what it was before.
_before: dict[str, Source] = {}


def packed_afresh(member: Declaration) -> Source:
    """Pack it as it would be, had it never been compared."""
    capture = Capture(member, local=True)
    return _before.get(capture.whole) or packed(member, capture)


def compare(
    challenges: list[Challenge],
    sent: Mapping[tuple[str, str], tuple[Declaration, Source]],
    files: list[Path],
) -> None:
    of_files = []
    for key in dict.fromkeys(challenge.key for challenge in challenges):
        own = [challenge for challenge in challenges if challenge.key == key]
        kind, name, _ = key
        if found := sent.get((kind, letters(name))):
            _ask_member(*found, own)
        else:
            of_files += own
    if of_files:
        work = partial(_ask_files, files, of_files, dict(os.environ), Path.cwd())
        ask = partial(apart, work, "trying the spec's plug-ins", None, prepare)
        versions = ask()
        others = [key for key, *_ in of_files if versions.get(key[:2], key[2]) != key[2]]
        # What a file captures may also differ in every process, and then tells nothing.
        if others and versions == ask():
            raise _refusal(others[0], "has other code or values here than")


def _ask_member(member: Declaration, source: Source, challenges: list[Challenge]) -> None:
    before = Capture(member, local=True)
    try:
        with Imports().in_force(), catalogue.including(member):
            _ask(challenges)
    finally:
        for erase in before.erasers:
            erase()
        after = Capture(member, local=True)
        if after.whole != before.whole:
            _before.pop(before.whole, None)
            _before[after.whole] = source


def _ask_files(
    files: list[Path], challenges: list[Challenge], environment: dict[str, str], folder: Path
) -> dict[tuple[str, str], str]:
    """Import them in the client's environment. Return the versions of those that may read it."""
    os.environ.clear()
    os.environ.update({"OMP_NUM_THREADS": "1"} | environment)
    os.chdir(folder)
    catalogue.load([], map(Source.read, files))
    members: dict[str, Mapping[str, Declaration]] = {
        "function": catalogue.functions(),
        "method": catalogue.methods(),
    }
    named = {(kind, name) for kind, name, _ in (challenge.key for challenge in challenges)}
    own = [members[kind][name] for kind, name in named]
    with catalogue.including(*own):
        _ask(challenges)
    return {
        key[:2]: key[2]
        for key, code in registry.known_sources().items()
        if any(re.search(rb"environ|getenv", source.code) for source in code)
    }


def _ask(challenges: list[Challenge]) -> None:
    for key, cell, theirs in challenges:
        ours = sample(key[0], cell)
        if key[0] == "method" and not alike(np.array(ours), np.array(theirs)):
            raise _refusal(key, "takes other steps here than")
        if key[0] == "function" and not same_probes(cell.landscape, ours, theirs, SAME):
            pair = next(pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1])
            here, there = ("no value" if value is None else f"{value:.12g}" for value in pair)
            raise _refusal(key, f"gives {here} here at a point where it gives {there}")


def _refusal(key: Key, difference: str) -> PluginError:
    return PluginError(
        f"the {key[0]} {key[1]} {difference} in the workers. They have the server's environment "
        "variables, import modules from their files, and know nothing of a library's settings "
        "in this process, such as JAX's 64-bit switch. Make such a value a parameter, or set it "
        "within the code, or start the server again with the same environment"
    )
