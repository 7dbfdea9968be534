"""How code, or trust in it, reaches a server: through its data folder, and never in a request.

A request only names a file that the client has put there, and removes afterwards. So the API's
token gives no way to run code, and the right to write to the data folder does.
"""

import pickle
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from optsweep.core.errors import OptsweepError

if TYPE_CHECKING:
    from optsweep.catalogue.source import Source
    from optsweep.client.settings import Settings

HEADER = "Optsweep-Handover"
_FOLDER = "handover"


class Handover(NamedTuple):
    code: "tuple[Source, ...]" = ()
    trust: bool = False

    @contextmanager
    def offered(self, settings: "Settings") -> Iterator[dict[str, str]]:
        """Yield the headers of the request that it goes with."""
        if not any(self):
            yield {}
            return
        settings.path(_FOLDER).mkdir(mode=0o700, exist_ok=True)
        path = settings.path(_FOLDER) / secrets.token_hex(32)
        try:
            path.write_bytes(pickle.dumps(self))
            yield {HEADER: path.name}
        finally:
            path.unlink(missing_ok=True)

    @staticmethod
    def take(settings: "Settings", name: str) -> "Handover":
        if re.fullmatch("[0-9a-f]{64}", name) and (path := settings.home / _FOLDER / name).exists():
            return pickle.loads(path.read_bytes())
        raise OptsweepError("code can be given or trusted only from the server's own data folder")
