"""What this process may use. Ray would count the whole machine, even within a batch job."""

import os
from collections.abc import Iterator
from pathlib import Path

import psutil

#: What Ray and the server take, and then each worker.
_BASE_BYTES = 1200 * 10**6
_WORKER_BYTES = 400 * 10**6


def memory(root: Path = Path("/")) -> int:
    """Bytes: the least of the machine's, its control groups' and a Slurm job's."""
    limits = [int(words[0]) for words in _settings(root, "memory.max", "memory.limit_in_bytes")]
    slurm = {k: int(v) for k, v in os.environ.items() if k.startswith("SLURM_") and v.isdecimal()}
    per_cpu = slurm.get("SLURM_MEM_PER_CPU", 0) * slurm.get("SLURM_CPUS_ON_NODE", 1)
    job = slurm.get("SLURM_MEM_PER_NODE", per_cpu) * 2**20
    return min(filter(None, [psutil.virtual_memory().total, job, *limits]))


def cpus(root: Path = Path("/")) -> int:
    """The workers that fit this process's CPUs and its memory."""
    fitting = (memory(root) - _BASE_BYTES) // _WORKER_BYTES
    return max(min(granted_cpus(root), fitting), 1)


def granted_cpus(root: Path = Path("/")) -> int:
    """The least of the CPUs that this process may run on, its quota and a Slurm job's."""
    quotas = [int(quota) // int(period) for quota, period in _settings(root, "cpu.max")]
    quotas += [int(words[0]) // 100_000 for words in _settings(root, "cpu.cfs_quota_us")]
    of_job = os.getenv("SLURM_CPUS_ON_NODE", "")
    if of_job.isdecimal():
        quotas.append(int(of_job))
    return max(min([len(os.sched_getaffinity(0)), *quotas]), 1)


def _settings(root: Path, *names: str) -> Iterator[list[str]]:
    """The limits in these files, of this process's control groups and all those above them."""
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        for group in Path(own), *Path(own).parents:
            folder = root / "sys/fs/cgroup" / controllers / group.relative_to("/")
            texts = [file.read_text().split() for name in names for file in folder.glob(name)]
            yield from (words for words in texts if words[0].isdecimal())
