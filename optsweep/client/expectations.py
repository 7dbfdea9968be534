"""The settings that a client was given, which a server that is running already may not have.

They go with every request, and the server refuses one that it would serve under other settings.
"""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Self

from optsweep.core.provenance import digest
from optsweep.core.schema import Schema

if TYPE_CHECKING:
    from optsweep.client.settings import Settings

HEADER = "Optsweep-Expects"
#: The settings that decide how a sweep is computed.
COMPUTING = ("cpus", "time_limit", "ray_address")


class Expectations(Schema):
    """What is None was not named, and is left to the server."""

    at_home: bool = False
    """Whether the server was found through the data folder."""
    db: str | None = None
    cpus: int | None = None
    time_limit: float | None = None
    ray_address: str | None = None
    plugins: dict[str, str] = {}
    """The name of each file that the server must have too, by its `file_id`."""

    @classmethod
    def of(cls, settings: "Settings", at_home: bool) -> Self:
        """A client at home brings its plug-ins along. Any other's CPUs are not the server's."""
        db = settings.db and database_id(settings.db)
        if not at_home:
            return cls(db=db, plugins={file_id(path): path.name for path in settings.plugins})
        named = settings.model_dump(include=set(COMPUTING), exclude_unset=True)
        return cls(at_home=True, db=db, **named)

    def headers(self) -> dict[str, str]:
        return {HEADER: json.dumps(self.model_dump(exclude_defaults=True))}


def database_id(url: str) -> str:
    """Equal for two ways of writing one file, or one address with and without its password."""
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite":
        return digest(ascii(Path(rest.removeprefix("/")).expanduser().resolve()))
    return digest(ascii(re.sub(r"^([^:@/]*):[^@]*@", r"\1@", rest)))


def file_id(path: Path) -> str:
    return digest(path.read_bytes().hex())
