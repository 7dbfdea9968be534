"""Real processes for tests and benchmarks: the `optsweep` command, its server, and Postgres."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from optsweep import Client
from optsweep.client import server_lock
from optsweep.client.settings import Settings

COMMAND = [sys.executable, "-m", "optsweep_cli"]


def until(condition, seconds=60, pause=0.05):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not true after {seconds} s: {condition}")
        time.sleep(pause)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(home, **settings):
    """This process's environment with only these settings. The cache of kernels is shared."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("OPTSWEEP_") or "CACHE" in k}
    return kept | {f"OPTSWEEP_{k.upper()}": str(v) for k, v in {"home": home, **settings}.items()}


def command(env, *arguments, **options):
    """Run `optsweep` to its end."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=env,
        capture_output=True,
        text=True,
        timeout=180,
        **options,
    )


def isolated(*namespaces):
    """The start of a command that runs in new namespaces. If those are forbidden, it skips."""
    import pytest

    start = ["unshare", "--user", "--map-root-user", "--fork", "--kill-child", *namespaces]
    if not shutil.which("unshare") or subprocess.run([*start, "true"]).returncode:
        pytest.skip("namespaces cannot be made here")
    return start


def running(processes):
    """Those of some `psutil` processes that have not ended."""
    alive = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


class Process:
    """An `optsweep` command in the background, with its output in a file."""

    def __init__(self, env, *arguments):
        self.env = env
        self._output = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            env=env,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        return Path(self._output.name).read_text()

    def family(self):
        """This process and all that descend from it."""
        own = psutil.Process(self.process.pid)
        return [own, *own.children(recursive=True)]

    def workers(self):
        """The Ray workers among them that are computing."""
        busy = []
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                title = " ".join(process.cmdline())
                if title.startswith("ray::") and " on " in title:
                    busy.append(process)
        return busy

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


class Server(Process):
    """`optsweep serve` on a free port. Keywords are its settings."""

    def __init__(self, home, ready=True, **settings):
        self.home = Path(home)
        super().__init__(environment(home, **settings), "serve", "--port", 0)
        found = Settings(home=home, token=settings.get("token"), db=settings.get("db"))
        self.database_url = found.database_url()
        try:
            self.url = until(lambda: self._alive() and server_lock.find(found)).url
            self.token = found.api_token()
            if ready:
                until(lambda: self._alive() and self.health().is_success, 120, pause=0.1)
        except BaseException:
            self.stop()
            raise

    def _alive(self):
        assert self.process.poll() is None, self.output
        return True

    def health(self):
        return httpx.get(f"{self.url}/healthz", timeout=60, trust_env=False)

    def dashboard(self):
        """Its address, once it is up: it starts after the workers."""
        with self.http() as http:
            return until(lambda: http.get("/v1/cluster").json()["dashboard_url"], 120, pause=0.3)

    def client(self):
        """A client that follows the data folder's server from one start to the next."""
        return Client(token=self.token, home=self.home)

    def http(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def metric(self, name):
        with self.http() as http:
            lines = http.get("/metrics").text.splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(f"{name} "))


class Postgres:
    """A Postgres server of its own, from the installed binaries."""

    @staticmethod
    def binaries():
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = shutil.which("initdb") or (debian and debian[-1])
        return Path(initdb).resolve().parent if initdb else None

    def __init__(self, fsync=False):
        self._fsync = fsync  # It matters to timings, but not to a crash that spares the machine.

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="optsweep-pg-")), free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run(
            "initdb",
            "--username=optsweep",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        )
        self.start()
        return self

    def __exit__(self, *_):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c fsync={self._fsync} -c listen_addresses=127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "--wait", "--log=server.log", "-o", options)

    def crash(self):
        """Stop at once, with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        import psycopg

        address, name = f"postgresql://optsweep@127.0.0.1:{self.port}", f"t{secrets.token_hex(6)}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{address}/{name}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self.binaries() / program, "--pgdata", self.folder, *arguments],
            user=self._user,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )
