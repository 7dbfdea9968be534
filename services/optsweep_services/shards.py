from typing import Any

from optsweep.archive.shard import Shard
from optsweep_services.archives import shards


def compute_shard(settings: Any, spec: Any, part: Any, out: Any, show: Any) -> Any:
    return shards.compute_shard(settings, spec, Shard(*part), out, show)
