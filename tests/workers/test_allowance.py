import os
import subprocess
import sys

import pytest

from optsweep_workers import allowance

GB = 10**9


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Write the files of a control group, on a machine of 64 CPUs."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("", (), {"total": 500 * GB}))

    def write(groups, **files):
        for name, text in {"proc/self/cgroup": groups, **files}.items():
            path = tmp_path / (name if "proc" in name else f"sys/fs/cgroup/{name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("groups", "files", "cpus", "memory"),
    [
        ("0::/", {}, 64, 500 * GB),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 4 * GB}, 7, 4 * GB),
        ("0::/job", {"job/cpu.max": "250000 100000", "cpu.max": "max 100000"}, 2, 500 * GB),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": GB}, 1, GB),
        ("2:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": -1}, 64, 500 * GB),
    ],
)
def test_limits_of_any_enclosing_group_count(machine, groups, files, cpus, memory):
    root = machine(groups, **files)
    assert (allowance.cpus(root), allowance.memory(root)) == (cpus, memory)


def test_a_slurm_job_without_control_groups(machine, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "8")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "1024")
    root = machine("0::/")
    assert (allowance.cpus(root), allowance.memory(root)) == (8, 8 * 2**30)


@pytest.mark.slow
def test_ray_gets_only_the_cpus_that_the_process_may_use(tmp_path):
    code = """import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import sys; from optsweep import Client; from tests.servers import until
with Client.local(home=sys.argv[1]) as client: print(until(lambda: client.cluster().cpus))"""
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "1\n"
