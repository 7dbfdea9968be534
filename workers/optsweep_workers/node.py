"""Start a Ray node. Ray is started nowhere else, because its defaults reach outside the machine.

Left alone, Ray listens on every interface and asks cloud metadata services where it is running.
A node lives in a process of its own (`optsweep_workers.node_process`), which takes all of Ray's
processes with it when its parent lets go of it or dies.
"""

import contextlib
import ipaddress
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from optsweep.core.errors import OptsweepError
from optsweep_workers import allowance

_REQUIRED = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # Else a stray `.remote()` starts a Ray with its defaults.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Else `uv run` uploads the current folder.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # Else it logs a SIGTERM as a crash.
}
_UNLESS_SET = {
    "RAY_GRAFANA_HOST": "DISABLED",
    "RAY_PROMETHEUS_HOST": "DISABLED",
    "RAY_ROTATION_MAX_BYTES": str(10 * 2**20),
    "RAY_ROTATION_BACKUP_COUNT": "2",
}
_JOIN_SECONDS = 30


@dataclass(frozen=True)
class Head:
    """Where a head listens. By default, on any free port, with the dashboard's from 8265 up."""

    host: str = "127.0.0.1"
    port: int = 0
    dashboard_host: str = "127.0.0.1"
    dashboard_port: int | None = None
    #: The dashboard is most of Ray's start-up time, and nothing has to wait for it.
    dashboard_later: bool = False


class RayNode:
    """A head node, or a node that joins the cluster at an address. It starts in the background."""

    def __init__(self, token: str, role: Head | str, cpus: int | None) -> None:
        parameters = _head(role) if isinstance(role, Head) else _member(role)
        # Ray keeps its sockets here, and their paths have to be short.
        roomy = len(os.fsencode(tempfile.gettempdir())) <= 18
        self.folder = Path(tempfile.mkdtemp(prefix="optsweep-", dir=None if roomy else "/tmp"))
        (self.folder / "token").touch(0o600)
        (self.folder / "token").write_text(token)
        #: What a process must have in its environment before it imports Ray.
        self.environment = _environment(parameters["node_ip_address"], self.folder / "token")
        parameters["num_cpus"] = allowance.cpus() if cpus is None else cpus
        parameters["memory"] = allowance.memory()
        parameters["temp_dir"] = str(self.folder)
        inherited = {k: v for k, v in os.environ.items() if k != "RAY_AUTH_TOKEN"}
        command = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.node_process",
            json.dumps(parameters),
        ]
        with (self.folder / "node.log").open("w") as log:
            self._process = subprocess.Popen(
                command,
                env=inherited | self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ready(self) -> tuple[str, str | None]:
        """Wait for the node, and return the addresses of the cluster and, if up, its dashboard."""
        assert self._process.stdout is not None
        news = json.loads(self._process.stdout.readline() or '{"error": "it was stopped"}')
        if "error" in news:
            raise OptsweepError(f"Ray did not start: {news['error']}")
        return news["address"], news["dashboard"] and f"http://{news['dashboard']}"

    def alive(self) -> bool:
        return self._process.poll() is None

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        """End all of the node's processes, and remove its logs."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


def _environment(ip: str, token: Path) -> dict[str, str]:
    return {
        **{name: os.environ.get(name, value) for name, value in _UNLESS_SET.items()},
        **_REQUIRED,
        # Despite its name, this is what keeps every one of Ray's sockets on loopback.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0" if ipaddress.ip_address(ip).is_loopback else "1",
        "RAY_AUTH_TOKEN_PATH": str(token),
    }


def _head(head: Head) -> dict[str, Any]:
    try:
        ip = ipaddress.ip_address(socket.gethostbyname(head.host))
        for host, port in (str(ip), head.port), (head.dashboard_host, head.dashboard_port):
            socket.create_server((host, port or 0)).close()
    except (OSError, UnicodeError) as error:
        raise OptsweepError(f"the head cannot listen at {head.host}: {error}") from None
    if ip.is_unspecified:
        raise OptsweepError(
            "give the head the address that other machines reach it at, not 0.0.0.0"
        )
    return {
        "node_ip_address": "127.0.0.1" if ip.is_loopback else str(ip),
        "gcs_server_port": head.port,
        "dashboard_host": head.dashboard_host,
        "dashboard_port": head.dashboard_port,
        "dashboard_later": head.dashboard_later,
    }


def _member(address: str) -> dict[str, Any]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise OptsweepError(f"a Ray address is HOST:PORT, such as head:6379, not {address!r}")
    deadline = time.monotonic() + _JOIN_SECONDS
    while time.monotonic() < deadline:  # The head may be starting at the same time.
        with contextlib.suppress(OSError), socket.socket() as probe:
            probe.settimeout(5)
            probe.connect((host, int(port)))
            return {
                "node_ip_address": probe.getsockname()[0],
                "gcs_address": f"{probe.getpeername()[0]}:{port}",
            }
        time.sleep(0.2)
    raise OptsweepError(f"no Ray head answered at {address} for {_JOIN_SECONDS} s")
