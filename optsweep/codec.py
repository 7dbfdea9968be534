"""The stored form of runs: four compressed arrays for each batch.

Arrays are little-endian with the run index varying fastest, and metrics go column by column.
Like numbers then lie together, which is what lets zstd shrink them.

The metrics begin with a frame that zstd skips, whose one byte is the batch's format. Format 1 has
no such frame, and only the metrics up to `diverged`, with the distance of the nearest particle.
"""

import threading
from typing import Any, Literal, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from optsweep.core.errors import OptsweepError
from optsweep.runs import METRICS, TARGETS, Runs

Part = Literal["metrics", "hits", "final_x", "trajectory"]
PARTS: tuple[Part, ...] = ("metrics", "hits", "final_x", "trajectory")

#: The most that a batch holds before compression, unless it is a single run.
BATCH_BYTES = 4 * 2**20

FORMAT = 2
#: In an imported batch, this and the name of its file follow the `machine`.
IMPORTED = ", imported from "

_HEADER = bytes.fromhex("502a4d18 01000000")
_COLUMNS = [(name, METRICS[name]) for name in METRICS.names or ()]


class StoredBatch(NamedTuple):
    """The runs `first` to `stop - 1` of a cell. A part that was not read is empty."""

    cell: str
    first: int
    stop: int
    checkpoints: int
    machine: str
    version: str
    metrics: bytes = b""
    hits: bytes = b""
    final_x: bytes = b""
    trajectory: bytes = b""

    @property
    def format(self) -> int:
        """It is known only if the metrics were read."""
        return self.metrics[len(_HEADER)] if self.metrics.startswith(_HEADER) else 1

    @property
    def size(self) -> int:
        return len(self.metrics) + len(self.hits) + len(self.final_x) + len(self.trajectory)


class StoredRuns(NamedTuple):
    """Decoded runs, with the kind of CPU and the version of optsweep that computed them."""

    cell: str
    runs: Runs
    machine: str
    version: str

    @property
    def computed_by(self) -> str:
        return f"optsweep {self.version} on {self.machine}"


class _Zstd(threading.local):
    """Contexts are slow to make and cannot be shared between threads."""

    def __init__(self) -> None:
        # Level 1 would save a tenth of the space, and take as long as computing a short run.
        self.compress = zstandard.ZstdCompressor(level=-7, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Zstd()


def encode(cell: str, runs: Runs, machine: str, version: str) -> list[StoredBatch]:
    """Cut runs into batches of at most `BATCH_BYTES`, and compress them."""
    total = sum(getattr(runs, part).nbytes for part in PARTS)
    most = max(1, BATCH_BYTES * len(runs) // total)
    pieces = (runs.part(slice(k, k + most), runs.first + k) for k in range(0, len(runs), most))
    return [_batch(cell, piece, machine, version) for piece in pieces]


def decode(batch: StoredBatch, parts: tuple[Part, ...] = PARTS) -> Runs:
    """Return a batch's runs. An array that is not among `parts` has no columns."""
    count = batch.stop - batch.first

    def unpack(part: Part, dtype: str, *shape: int) -> NDArray[Any]:
        if part not in parts:
            return np.empty((count, 0), dtype)
        flat = np.frombuffer(_zstd.decompress(getattr(batch, part)), dtype)
        return flat.reshape((count, *shape), order="F")

    return Runs(
        batch.first,
        metrics=_metrics(batch) if "metrics" in parts else np.empty((count, 0)),
        final_x=unpack("final_x", "<f8", -1),
        hits=unpack("hits", "<u4", len(TARGETS), 2),
        trajectory=unpack("trajectory", "<f8", batch.checkpoints, -1),
    )


def clipped(batch: StoredBatch, span: range) -> StoredBatch:
    """Return the runs of a batch that lie in a span. There must be some."""
    first, stop = max(batch.first, span.start), min(batch.stop, span.stop)
    if (first, stop) == (batch.first, batch.stop):
        return batch
    runs = decode(batch).part(slice(first - batch.first, stop - batch.first), first)
    return _batch(batch.cell, runs, batch.machine, batch.version)


def frames(batch: StoredBatch, parts: tuple[Part, ...]) -> list[bytes]:
    """Return the compressed arrays."""
    skipped = {"metrics": (batch.format > 1) * (len(_HEADER) + 1)}
    return [getattr(batch, part)[skipped.get(part, 0) :] for part in parts]


def _batch(cell: str, runs: Runs, machine: str, version: str) -> StoredBatch:
    return StoredBatch(
        cell,
        runs.first,
        runs.first + len(runs),
        runs.trajectory.shape[1],
        machine,
        version,
        _pack_metrics(runs.metrics),
        _pack(runs.hits, "<u4"),
        _pack(runs.final_x, "<f8"),
        _pack(runs.trajectory, "<f8"),
    )


def _pack(array: NDArray[Any], dtype: str) -> bytes:
    return _zstd.compress(np.ascontiguousarray(array.T, dtype).data)


def _pack_metrics(metrics: NDArray[Any]) -> bytes:
    columns = b"".join([metrics[name].tobytes() for name, _ in _COLUMNS])
    return _HEADER + bytes([FORMAT]) + _zstd.compress(columns)


def _metrics(batch: StoredBatch) -> NDArray[Any]:
    if batch.format > FORMAT:
        raise OptsweepError(f"these runs were stored by optsweep {batch.version}; upgrade to it")
    first_format, count, offset = batch.format == 1, batch.stop - batch.first, 0
    data = _zstd.decompress(frames(batch, ("metrics",))[0])
    metrics = np.empty(count, METRICS)
    for name, dtype in _COLUMNS:
        metrics[name] = np.frombuffer(data, dtype, count, offset) if offset < len(data) else np.nan
        offset += count * dtype.itemsize
    if first_format:
        metrics["lowest_value"] = metrics["final_value"]
        metrics["nearest_distance"] = metrics["final_distance"]
    return metrics
