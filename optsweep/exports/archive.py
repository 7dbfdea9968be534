"""A whole sweep as one file, which any optsweep can import. docs/sharing.md has the format.

Unlike the other formats it is written from batches as they are stored, and takes no query.
"""

import json
import platform
import zipfile
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from optsweep import __version__
from optsweep.catalogue import Source
from optsweep.catalogue.registry import Key, Sources
from optsweep.codec import PARTS, StoredBatch
from optsweep.core import limits
from optsweep.core.schema import Schema
from optsweep.core.values import Text
from optsweep.exports.parts.spool import Spool
from optsweep.planning.plan import Plan

SUFFIX, MEDIA_TYPE = ".optsweep", "application/vnd.optsweep+zip"
FORMAT = 2
MANIFEST, CELLS, TRIALS, RUNS = "manifest.json", "cells.json", "trials.json", "runs"
PACKAGES = ("numpy", "numba", "scipy", "cma", "ray")
_PIECE_BYTES = 2**20


def _below(path: str) -> str:
    if not (parts := PurePosixPath(path).parts) or {"/", ".."} & {*parts} or "\\" in path:
        raise ValueError("expected a relative path")
    return path


Id = Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$")]
Lines = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=0, le=limits.RUNS)]
Shard = Annotated[int, Field(ge=1, le=limits.SHARDS)]
#: Seconds, or seconds since 1970. The limit is in the year 2514.
Seconds = Annotated[float, Field(ge=0, le=2**34)]


class CodeFile(Schema):
    path: Annotated[Text, AfterValidator(_below)]
    declares: list[Key]
    role: Literal["file", "module", "object"]


class History(Schema):
    created: Seconds
    finished: Seconds
    """If it had not ended, when the file was written."""
    seconds_worked: Seconds | None


class Manifest(Schema):
    format: int = FORMAT
    sweep: Id
    versions: dict[Text, Text]
    spec: dict[str, Any]
    written: Annotated[Lines, Field(max_length=2 * limits.SPEC_BYTES)] | None = None
    history: History | None = None
    """Format 1 has neither of these two."""
    notes: list[Lines]
    part: tuple[Shard, Shard] | None = None
    """Which shard it is, of how many."""
    ended: bool
    """Whether it has all the runs that it was to have, but for those of failed cells."""
    errors: dict[Id, Lines]
    code: list[CodeFile] = []


class BatchHead(Schema):
    cell: Id
    first: Count
    stop: Count
    checkpoints: int
    machine: Annotated[Lines, Field(max_length=500)]
    version: Text
    sizes: tuple[int, int, int, int]


def versions() -> dict[str, str]:
    own = {"Python": platform.python_version(), "optsweep": __version__}
    return own | {name: metadata.version(name) for name in PACKAGES}


def listed(code: Sources) -> dict[Source, CodeFile]:
    """Describe each file once, without the folders of the machine that it was on."""
    found: dict[Source, CodeFile] = {}
    for key, sources in code.items():
        for source in sources:
            path = source.path if source.imported else PurePosixPath(source.path).name
            role: Any = "module" if source.imported else "object" if source.pickled else "file"
            file = CodeFile.model_construct(path=path, declares=[], role=role)
            found.setdefault(source, file).declares.append(key)
    return found


def write(manifest: Manifest, plan: Plan, batches: Iterable[StoredBatch]) -> Iterator[bytes]:
    """`batches` come in the order of the cells and the trials, and then of the runs."""
    files, spool, unsent = listed(plan.code), Spool(), 0
    manifest = manifest.model_copy(update={"code": list(files.values())})
    with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        archive.writestr(CELLS, plan.table_of(plan.entries))
        if plan.trials:
            archive.writestr(TRIALS, plan.table_of(plan.trials))
        for place, source in enumerate(files):
            archive.writestr(f"code/{place}.py", source.code)
            if source.pickled:
                archive.writestr(f"code/{place}.pickle", source.pickled)
        with archive.open(zipfile.ZipInfo(RUNS), "w", force_zip64=True) as runs:
            for batch in batches:
                arrays = [getattr(batch, part) for part in PARTS]
                head = dict(zip(BatchHead.model_fields, batch[: -len(PARTS)], strict=False))
                runs.write(json.dumps(head | {"sizes": list(map(len, arrays))}).encode() + b"\n")
                if (unsent := unsent + sum(map(runs.write, arrays))) > _PIECE_BYTES:
                    unsent = 0
                    yield spool.drain()
    yield spool.drain()
