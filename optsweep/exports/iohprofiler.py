"""The IOHprofiler format, as a zip with a folder for each configuration of a method.

That format logs every improvement. What is stored of a run is its checkpoints and when it first
reached each target, so those are its rows, and every runtime to one of the 51 targets is exact.
"""

import itertools
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from optsweep import __version__
from optsweep.analysis.layout import arrange, labels_of
from optsweep.analysis.selection import CellResult, Selection
from optsweep.core.errors import OptsweepError
from optsweep.exports.spool import Spool
from optsweep.runs import CHECKPOINT, Runs, targets_of

FORMAT_VERSION = "0.3.3"
#: A run must begin at evaluation 1. Until its first known value, it has reached no target.
UNKNOWN_GAP = 1000.0

_SUMMARY = np.dtype([("index", "u4"), ("evals", "u8"), ("best_evals", "u8"), ("best_y", "f8")])


def iohprofiler(selection: Selection) -> Iterator[bytes]:
    if reasons := selection.withheld_notes:  # The format holds gaps.
        raise OptsweepError(reasons[0])
    return _archive(selection)


def _archive(selection: Selection) -> Iterator[bytes]:
    spool = Spool()
    numbers = {label: k for k, label in enumerate(labels_of(selection, "function"), 1)}
    with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for count, group in enumerate(arrange(selection, ("function", "m")), 1):
            functions = defaultdict(list)
            for member in group.members:
                functions[str(member.axes["function"])].append(member)
            for label, members in functions.items():
                header = {
                    "version": FORMAT_VERSION,
                    "suite": "optsweep",
                    "function_id": numbers[label],
                    "function_name": label,
                    "maximization": False,
                    "algorithm": {
                        "name": group.title,
                        "info": f"optsweep {__version__}. {selection.cost_note}",
                    },
                    "attributes": ["evaluations", "raw_y"],
                }
                folder = f"{count}_{_file_name(group.title)}"
                for _ in _write_function(archive, folder, header, selection.only(members)):
                    yield spool.drain()
    yield spool.drain()


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:60]


def _write_function(
    archive: zipfile.ZipFile, folder: str, header: dict[str, Any], selection: Selection
) -> Iterator[None]:
    """Write a data file for each dimension, and then their index. Yields after each piece."""
    number = header["function_id"]
    stem, scenarios = f"f{number}_{_file_name(header['function_name'])}", []
    for member, batches in selection.batches("hits", "trajectory"):
        m, summaries = member.cell.landscape.m, []
        path = f"data_{stem}/IOHprofiler_f{number}_DIM{m}.dat"
        with archive.open(f"{folder}/{path}", "w", force_zip64=True) as file:
            for indices, runs in batches:
                costs, gaps, kept = improvements(member, runs, selection.weight(member.cell))
                _write_rows(file, costs[kept], gaps[kept])
                found = np.argmax(gaps == gaps[:, -1:], axis=1)
                best = costs[np.arange(len(costs)), found], gaps[:, -1]
                summaries.append(np.rec.fromarrays([indices, costs[:, -1], *best], dtype=_SUMMARY))
                yield
        scenarios.append(({"dimension": m, "path": path}, summaries))
    if scenarios:
        with archive.open(f"{folder}/IOHprofiler_{stem}.json", "w", force_zip64=True) as file:
            for text in _index(header, scenarios):
                file.write(text.encode())
                yield


def improvements(
    member: CellResult, runs: Runs, weight: float
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.bool_]]:
    """Return (runs, rows) costs in rising order, the best gap within each, and the rows to keep."""
    evaluations, gradients, best = (
        runs.trajectory[:, :, CHECKPOINT.index(name)]
        for name in ("evaluations", "gradients", "best_value")
    )
    minimum, (base, gaps) = member.cell.landscape.minimum, targets_of(member.cell)
    hits = runs.hits[:, :, 0] + float(weight) * runs.hits[:, :, 1]
    # Just inside each target, so that a reader whose targets are rounded otherwise agrees.
    targets = np.where(hits > 0, base if minimum is None else gaps * (1 - 1e-9), np.inf)
    costs = np.hstack([np.zeros((len(runs), 1)), hits, evaluations + weight * gradients])
    gaps = np.hstack([np.full((len(runs), 1), np.inf), targets, best - (minimum or 0.0)])
    costs = np.fmax(np.ceil(costs), 1).astype(np.int64)
    gaps = np.where(np.isfinite(gaps), gaps, np.inf)

    order = np.argsort(costs, axis=1, kind="stable")
    costs = np.take_along_axis(costs, order, 1)
    gaps = np.minimum.accumulate(np.take_along_axis(gaps, order, 1), axis=1)
    known = np.isfinite(gaps)
    gaps = np.where(known, gaps, gaps.max(axis=1, keepdims=True, where=known, initial=UNKNOWN_GAP))

    # Of the rows at one cost the last is the best. Keep it if it beats all at lower costs.
    last = np.diff(costs, append=-1) != 0
    before = np.minimum.accumulate(np.where(last, gaps, np.inf), axis=1)
    kept = last & (gaps < np.hstack([np.full((len(runs), 1), np.inf), before[:, :-1]]))
    kept[:, -1] = True
    return costs, gaps, kept


def _write_rows(file: IO[bytes], costs: NDArray[np.int64], gaps: NDArray[np.float64]) -> None:
    heads = pc.if_else(pa.array(costs == 1), "evaluations raw_y\n", "")
    cost, gap = (pa.array(column).cast(pa.string()) for column in (costs, gaps))
    lines = pc.binary_join_element_wise(heads, cost, " ", gap, "\n", "")
    file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer())


def _index(
    header: dict[str, Any], scenarios: list[tuple[dict[str, Any], list[Any]]]
) -> Iterator[str]:
    """Write the JSON a piece at a time, since it lists every run."""

    def commas() -> Iterator[str]:
        return itertools.chain([""], itertools.repeat(","))

    yield json.dumps(header).removesuffix("}") + ', "scenarios": ['
    for comma, (scenario, summaries) in zip(commas(), scenarios, strict=False):
        yield f'{comma}\n{json.dumps(scenario).removesuffix("}")}, "runs": ['
        for separator, summary in zip(commas(), summaries, strict=False):
            # Readers hold an instance in 16 bits. The best point's position is not stored.
            yield separator + ",".join(
                f'\n{{"instance": {index % 65535 + 1}, "evals": {evals}, '
                f'"best": {{"evals": {best_evals}, "y": {best_y}, "x": []}}}}'
                for index, evals, best_evals, best_y in summary.tolist()
            )
        yield "]}"
    yield "]}\n"
