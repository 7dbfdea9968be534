"""The process that holds a Ray node. Only `optsweep_workers.node` runs it.

It reports on standard output once, and ends when its standard input closes or the node dies.
"""

import contextlib
import json
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import psutil


def private_home(folder: Path) -> Path:
    """Make a home folder in which Ray's dashboard does not query cloud metadata services.

    It does so even with usage statistics off, unless it finds this file.
    """
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return folder


def _start(parameters: dict[str, Any]) -> tuple[Any, list[Callable[[], None]]]:
    """Start a node, and return it with the steps that were put off."""
    real = {"HOME": str(Path.home()), "TMPDIR": os.getenv("TMPDIR", "/tmp")}
    # Ray's processes are killed, and what they put in the temporary folder would stay for ever.
    private = str(private_home(Path(parameters["temp_dir"])))
    os.environ.update(HOME=private, TMPDIR=private)

    from ray._private.node import Node
    from ray._private.parameter import RayParams

    later: list[Callable[[], None]] = []

    class Hasty(Node):
        def start_api_server(self, **options: Any) -> None:
            later.append(partial(super().start_api_server, **options))

    kind = Hasty if parameters.pop("dashboard_later", False) else Node
    head = "gcs_address" not in parameters
    settings = RayParams(
        **parameters,
        env_vars=real,  # For the workers, whose kernels are cached in the home folder.
        # Stating these keeps Ray from probing for accelerators, over the network for TPUs.
        resources={"TPU": 0},
        num_gpus=0,
        object_store_memory=min(512 * 2**20, max(parameters["memory"] // 8, 80 * 2**20)),
        include_log_monitor=False,  # type: ignore[arg-type]
        no_monitor=True,
    )
    node = kind(settings, head=head, shutdown_at_exit=False, spawn_reaper=True)
    if not head:
        node.check_version_info()
    return node, later


def _end(folder: str) -> NoReturn:
    # Nothing in a node outlives it usefully, so there is nothing to wait for.
    while children := psutil.Process().children(recursive=True):
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(-1, 0)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main() -> None:
    parameters = json.loads(sys.argv[1])
    folder = parameters["temp_dir"]
    report = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    # Ray's children inherit this, and must not keep the parent's pipe for themselves.
    parent = os.fdopen(os.dup(0), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def end_with_parent() -> None:
        parent.read()
        _end(folder)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: _end(folder))
    try:
        node, later = _start(parameters)
        print(json.dumps({"address": node.gcs_address, "dashboard": node.webui_url}), file=report)
        os.nice(10)  # Tasks and requests come before the dashboard.
        for step in later:
            step()
        vital = [node.all_processes.get(kind, []) for kind in ("raylet", "gcs_server")]
        while all(info.process.poll() is None for infos in vital for info in infos):
            time.sleep(0.5)
    except Exception as error:
        cause = str(error).strip() or repr(error)
        if type(error).__name__ == "AuthenticationError":
            cause = (
                "the head refused the token; set OPTSWEEP_RAY_TOKEN to its `optsweep token --ray`"
            )
        print(json.dumps({"error": cause}), file=report)
    finally:
        _end(folder)


if __name__ == "__main__":
    main()
