"""The members of the ZIP file, and how batches lie in the member that holds the runs."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from optsweep.codec import PARTS, StoredBatch
from optsweep.core import limits
from optsweep.core.schema import Schema
from optsweep.core.values import Text
from optsweep.planning.plan import Plan

FORMAT = 2

MANIFEST = "manifest.json"
CELLS = "cells.json"
TRIALS = "trials.json"
RUNS = "runs"
CODE_FOLDER = "code/"

ID_PATTERN = r"^[0-9a-f]{1,64}$"
Id = Annotated[str, Field(pattern=ID_PATTERN)]
Lines = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Count = Annotated[int, Field(ge=0, le=limits.RUNS)]


def code_member(place: int) -> str:
    return f"{CODE_FOLDER}{place}.py"


def pickle_member(place: int) -> str:
    return f"{CODE_FOLDER}{place}.pickle"


class BatchHead(Schema):
    """The line of JSON that comes before a batch's four arrays."""

    cell: Id
    first: _Count
    stop: _Count
    checkpoints: int
    machine: Annotated[Lines, Field(max_length=500)]
    version: Text
    sizes: tuple[int, int, int, int]

    def with_arrays(self, arrays: list[bytes]) -> StoredBatch:
        # In format 1, runs that had been imported before named that file after their machine.
        machine = self.machine.partition(", imported from ")[0]
        head = self.cell, self.first, self.stop, self.checkpoints, machine, self.version
        metrics, hits, final_x, trajectory = arrays
        return StoredBatch(*head, metrics, hits, final_x, trajectory)


def laid_out(batch: StoredBatch) -> list[bytes]:
    """Return a batch's head and its arrays."""
    arrays = [getattr(batch, part) for part in PARTS]
    head = {name: getattr(batch, name) for name in BatchHead.model_fields if name != "sizes"}
    head["sizes"] = [len(array) for array in arrays]
    return [json.dumps(head).encode() + b"\n", *arrays]


def batch_order(plan: Plan) -> Callable[[Any], tuple[int, int]]:
    """Return the key that sorts batches: by the plan's cells and trials, and then by run."""
    cells = dict.fromkeys(entry.cell.id for entry in plan.everything)
    places = {cell: place for place, cell in enumerate(cells)}
    return lambda batch: (places[batch.cell], batch.first)
