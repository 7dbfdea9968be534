"""Read an archive. Nothing in it is run or unpickled, and none of its sizes is taken on trust."""

import json
import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import zstandard
from pydantic import TypeAdapter, ValidationError

from optsweep.catalogue import Source
from optsweep.catalogue.registry import Sources
from optsweep.codec import BATCH_BYTES, FORMAT, PARTS, StoredBatch, decode, frames
from optsweep.core import limits
from optsweep.core.cell import Cell
from optsweep.core.errors import OptsweepError
from optsweep.exports import archive
from optsweep.exports.archive import BatchHead, History, Manifest
from optsweep.planning.plan import Plan
from optsweep.runs import CHECKPOINT, has_history
from optsweep.spec.entry import PlannedCell, Step
from optsweep.spec.model import Spec
from optsweep.spec.table import CellTable

_TEXT_BYTES = 400 * 10**6
_ARRAY_BYTES = 2 * max(BATCH_BYTES, limits.RECORD_BYTES)


class Refused(OptsweepError):
    """A file cannot be imported."""


class Archive:
    """A file that has been checked from end to end.

    Attributes:
        spans: for each cell that has any, the runs of each of its batches.
    """

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        with self._refusing():
            if not zipfile.is_zipfile(file):
                file.seek(0)
                cut = archive.MANIFEST.encode() in file.read(64)
                raise Refused("it is cut short" if cut else "it is no optsweep archive")
            self._zip = zipfile.ZipFile(file)
            self._check_compression()
            self.manifest = self._manifest()
            self.history = self.manifest.history or self._history_of_the_file()
            trials = self._entries(archive.TRIALS) if archive.TRIALS in self._zip.namelist() else []
            spec, entries = Spec.check(self.manifest.spec), self._entries(archive.CELLS)
            self.plan = Plan(spec, entries, self._code(), trials)
            self.spans = self._checked_spans()

    def batches(self) -> Iterator[StoredBatch]:
        with self._zip.open(archive.RUNS) as runs:
            while line := runs.readline(10_000):
                *head, sizes = dict(BatchHead.model_validate_json(line)).values()
                _insist(all(0 < size <= _ARRAY_BYTES for size in sizes), "a batch's size")
                yield StoredBatch._make([*head, *map(runs.read, sizes)])

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except OptsweepError as error:
            raise Refused(f"{self.name} was not imported: {error}") from None
        except Exception as error:  # Zip, zlib, zstd, JSON and NumPy each have errors of their own.
            cause = str(error).partition("\n")[0][:200]
            if isinstance(error, ValidationError):
                cause = "{loc}: {msg}".format_map(error.errors()[0])[:200]
            raise Refused(f"{self.name} was not imported: it is damaged ({cause})") from None

    def _check_compression(self) -> None:
        """Of ZIP's methods, only deflate lets Python stop at the size that was asked for."""
        for member in self._zip.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refused("it is compressed by another method than deflate")
        if sum(member.file_size for member in self._zip.infolist()) > limits.ARCHIVE_BYTES:
            raise Refused(f"unpacked, it is over the limit of {limits.ARCHIVE_BYTES // 10**9} GB")

    def _read(self, member: str, most: int) -> bytes:
        declared = self._zip.getinfo(member).file_size
        if declared > most:
            raise Refused(f"its {member} is over the limit of {most // 10**6} MB")
        with self._zip.open(member) as content:
            # With no size, all that is there would be inflated before any of it is cut off.
            return content.read(declared)

    def _history_of_the_file(self) -> History:
        """Format 1 has no date but that of its writing, in the writer's time zone."""
        written = time.mktime((*self._zip.getinfo(archive.MANIFEST).date_time, 0, 0, -1))
        written = min(written, time.time())
        return History(created=written, finished=written, seconds_worked=None)

    def _manifest(self) -> Manifest:
        if archive.MANIFEST not in self._zip.namelist():
            raise Refused("it is no optsweep archive")
        content = json.loads(self._read(archive.MANIFEST, _TEXT_BYTES))
        if content["format"] > archive.FORMAT:
            raise Refused(
                f"it has format {content['format']:d}, and this optsweep reads up to "
                f"{archive.FORMAT}; upgrade to a newer one"
            )
        return Manifest.model_validate(content)

    def _entries(self, member: str) -> list[PlannedCell]:
        text = self._read(member, _TEXT_BYTES).decode()
        _insist("\0" not in text and 0 < json.loads(text)["size"] <= limits.CELLS, "the cell count")
        entries = CellTable(text).everything()
        TypeAdapter(list[tuple[Cell, Step | None]]).validate_python(
            [(e.cell, e.step) for e in entries]
        )
        _insist(all(re.fullmatch("[0-9a-f]{1,64}", e.cell.id) for e in entries), "a cell's id")
        return entries

    def _code(self) -> Sources:
        if sum(i.file_size for i in self._zip.infolist() if "/" in i.filename) > limits.CODE_BYTES:
            raise Refused(f"its code is over the limit of {limits.CODE_BYTES // 10**6} MB")
        found: Sources = defaultdict(tuple)
        for place, file in enumerate(self.manifest.code):
            code = self._read(f"code/{place}.py", limits.CODE_BYTES)
            pickled = b""
            if file.role == "object":
                pickled = self._read(f"code/{place}.pickle", limits.CODE_BYTES)
            source = Source(file.path, code, pickled, file.role == "module")
            source.text.encode()
            for key in dict.fromkeys(file.declares):
                found[key] += (source,)
        return dict(found)

    def _checked_spans(self) -> dict[str, list[range]]:
        cells = {entry.cell.id: entry.cell for entry in self.plan.everything}
        places, last = {id: place for place, id in enumerate(cells)}, (0, 0)
        spans = defaultdict(list)
        most = max([self.plan.spec.most_runs, *(trial.runs or 0 for trial in self.plan.trials)])
        for batch in self.batches():
            place = places[batch.cell]
            _insist(last <= (place, batch.first), "the order of its runs")
            _insist(batch.first < batch.stop <= most, "a batch's runs")
            _check_arrays(batch, cells[batch.cell])
            spans[batch.cell].append(range(batch.first, batch.stop))
            last = place, batch.first
        return dict(spans)


def _check_arrays(batch: StoredBatch, cell: Cell) -> None:
    if batch.format > FORMAT:
        raise Refused(f"its runs were stored by optsweep {batch.version}; upgrade to it")
    sizes = map(zstandard.frame_content_size, frames(batch, PARTS))
    _insist(all(0 < size <= _ARRAY_BYTES for size in sizes), "a batch's size")
    runs, width = decode(batch), len(CHECKPOINT) + cell.coordinates
    shapes = runs.final_x.shape[1:], runs.trajectory.shape[1:]
    _insist(shapes == ((cell.landscape.m,), (cell.checkpoints, width)), "a batch's shape")
    _insist((runs.history is not None) == has_history(cell), "a batch's history")
    if runs.history:  # It is unpacked only at its first use.
        _insist(len(runs.history.entries.lengths) == len(runs), "a batch's history")


def _insist(sound: bool, what: str) -> None:
    if not sound:
        raise ValueError(f"{what} is wrong")
