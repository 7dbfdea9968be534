"""Which part of a sweep a job computes, and a file holds."""

import re
from typing import Annotated, NamedTuple

from pydantic import Field

from optsweep.core import limits
from optsweep.core.errors import OptsweepError

_Number = Annotated[int, Field(ge=1, le=limits.SHARDS)]


class Shard(NamedTuple):
    """Part `number`, counted from 1, of a sweep that is cut into a `total` of parts."""

    number: _Number
    total: _Number

    @classmethod
    def parse(cls, text: str) -> "Shard":
        if match := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text):
            shard = cls(int(match[1]), int(match[2]))
            if 1 <= shard.number <= shard.total <= limits.SHARDS:
                return shard
        raise OptsweepError(
            f"--shard is K/N, as in 3/40, with K from 1 to N and N up to {limits.SHARDS:,}"
        )
