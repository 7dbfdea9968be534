"""The batch scripts, in Bash with the variables that Slurm would set."""

import json
import os
import subprocess

import pytest

from tests.servers import command, environment

NAME = "$(touch oops) `touch oops` ' END_OF_SPEC"
SPEC = {
    "name": NAME,
    "method": ["gd", "peds"],
    "function": ["ackley", "raises"],
    "m": 2,
    "steps": 5,
    "runs": 30,
}


@pytest.mark.parametrize("kind", ["array", "nodes"])
def test_a_script_leaves_the_sweep_as_a_file_though_cells_fail(kind, tmp_path, client, troubles):
    (folder := tmp_path / "it's $HOME").mkdir()
    (folder / "my spec.json").write_text(json.dumps(SPEC))
    steps = {"srun": 'shift; echo $$ > step; exec "$@"', "scancel": "kill $(cat step)"}
    for name, line in steps.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    env, count = environment(tmp_path / "home", plugins=troubles), 2 if kind == "array" else 1
    script = command(env, "slurm", "my spec.json", f"--{kind}", count, cwd=folder).stdout
    assert f"#SBATCH --{kind}={'1-2' if kind == 'array' else 1}\n" in script
    (tmp_path / "job.sh").write_text(script)

    env |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_ARRAY_JOB_ID": "9"}
    env |= {"SLURM_JOB_ID": "9"}
    env |= dict.fromkeys(["SLURM_JOB_NUM_NODES", "SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"], "1")
    codes = []
    for task in range(count, 0, -1):
        assert not (folder / "my spec.optsweep").exists()
        own = env | {"SLURM_ARRAY_TASK_ID": str(task)}
        ended = subprocess.run(["bash", tmp_path / "job.sh"], env=own, check=False, timeout=170)
        codes.append(ended.returncode)
    assert max(codes) == (3 if kind == "array" else 1)
    sweep = client.import_archive(folder / "my spec.optsweep")
    assert (sweep.name, sweep.status, sweep.runs_done) == (NAME, "failed", 60)
    assert not (folder / "oops").exists()
    sweep.delete()
