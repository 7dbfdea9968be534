"""How code, or trust in it, reaches a server: through its data folder, and never in a request.

A request only names a file that the client has put there, and removes afterwards. So the API's
token gives no way to run code, and the right to write to the data folder does.
"""

import pickle
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from optsweep.core.errors import OptsweepError

if TYPE_CHECKING:
    from optsweep.catalogue.source import Key, Source
    from optsweep.client.settings import Settings
    from optsweep.core.cell import Cell
    from optsweep.planning.plan import Plan

HEADER = "Optsweep-Handover"
_FOLDER = "handover"


class Challenge(NamedTuple):
    """What a plug-in computes for a cell in the server's hands."""

    key: "Key"
    cell: "Cell"
    answer: list[float | None]


@dataclass(frozen=True)
class Offer:
    """A client's code. A spec is planned with it once, and submitted when the client agrees.

    Attributes:
        earlier: by kind and name, the sweep whose stored code a method or function is to have.
        reply: where the server leaves its challenges and the plan.
        planned: whether those are there already.
    """

    sources: "tuple[Source, ...]" = ()
    earlier: dict[tuple[str, str], str] = field(default_factory=dict)
    reply: Path | None = None
    planned: bool = False

    def __bool__(self) -> bool:
        return bool(self.sources or self.earlier or self.reply)

    def answer(self, challenges: list[Challenge], plan: "Plan") -> None:
        if self.reply:
            self.reply.write_bytes(pickle.dumps((challenges, pickle.dumps(plan))))

    def challenges(self) -> list[Challenge]:
        return self._replied()[0]

    def plan(self) -> "Plan":
        return pickle.loads(self._replied()[1])

    def _replied(self) -> tuple[list[Challenge], bytes]:
        assert self.reply
        return pickle.loads(self.reply.read_bytes())


@contextmanager
def scratch_file(settings: "Settings") -> Iterator[Path]:
    settings.path(_FOLDER).mkdir(mode=0o700, exist_ok=True)
    path = settings.path(_FOLDER).absolute() / secrets.token_hex(32)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


class Handover(NamedTuple):
    code: Offer = Offer()
    trust: bool = False

    @contextmanager
    def offered(self, settings: "Settings") -> Iterator[dict[str, str]]:
        """Yield the headers of the request that it goes with."""
        if not any(self):
            yield {}
            return
        with scratch_file(settings) as path:
            path.write_bytes(pickle.dumps(self))
            yield {HEADER: path.name}

    @staticmethod
    def take(settings: "Settings", name: str) -> "Handover":
        path = settings.home / _FOLDER / name
        if re.fullmatch("[0-9a-f]{64}", name) and path.exists():
            given = pickle.loads(path.read_bytes())
            # The client may know this folder by another path.
            reply = given.code.reply and path.with_name(given.code.reply.name)
            return given._replace(code=replace(given.code, reply=reply))
        raise OptsweepError("code can be given or trusted only from the server's own data folder")
