"""The service's hold on Ray: attach to a node, send tasks, and say what became of them."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache, partial
from typing import Any, NamedTuple

from optsweep.catalogue import Source
from optsweep.client.schemas import Cluster
from optsweep.core.cell import Job
from optsweep.core.errors import OptsweepError
from optsweep_workers import task
from optsweep_workers.node import RayNode

log = logging.getLogger("optsweep")

_POLL_SECONDS, _SILENT_SECONDS, _DETACH_SECONDS = 1, 10, 5


class Loss(NamedTuple):
    """A task that gave no outcome. It is `suspect` if it may itself have been the cause."""

    reason: str
    suspect: bool


class Pool:
    """The workers of a Ray cluster. `cluster` is None until they can be reached."""

    def __init__(self, node: RayNode) -> None:
        self.cluster: Cluster | None = None
        self._node = node
        self._heard = 0.0
        self._attaching, self._attached = threading.Lock(), threading.Event()
        self._closing = threading.Event()

    def start(self, on_change: Callable[[], None], on_failure: Callable[[Exception], None]) -> None:
        """Attach in the background, and from then on follow the size of the cluster."""

        def report(watch: Callable[[], None]) -> None:
            try:
                watch()
            except Exception as error:
                if not self._closing.is_set():
                    on_failure(error)

        # Two threads, because any call to a Ray that has died blocks for a minute.
        for watch in partial(self._follow, on_change), self._outlive_node:
            threading.Thread(target=report, args=(watch,), name="ray", daemon=True).start()

    def close(self) -> None:
        """Detach from Ray, which aborts a process whose node goes away first."""

        def detach() -> None:
            with self._attaching:
                if self._attached.is_set() and self._node.alive():
                    self._ray.shutdown()

        self._closing.set()
        thread = threading.Thread(target=detach, daemon=True)
        thread.start()
        thread.join(_DETACH_SECONDS)

    def responsive(self) -> bool:
        return time.monotonic() - self._heard < _SILENT_SECONDS and self.cluster is not None

    def send(
        self,
        jobs: Sequence[Job],
        sources: Sequence[Source],
        time_limit: float,
        on_end: Callable[[task.TaskResult | Loss], None],
    ) -> Callable[[], None]:
        """Start a task, and return a function that kills it. `on_end` is called in any thread."""
        cell = jobs[0].cell
        function = "an expression" if cell.landscape.expression else cell.landscape.name
        # The name is also a label of Ray's metrics, so it must not take many values.
        ref = self._compute(name=f"{cell.method} on {function}").remote(jobs, sources, time_limit)
        ref.future().add_done_callback(lambda future: on_end(self._result(future)))
        return lambda: self._ray.cancel(ref, force=True)

    def _result(self, future: Future[task.TaskResult]) -> task.TaskResult | Loss:
        error, kinds = future.exception(), self._ray.exceptions
        if error is None:
            return future.result()
        if isinstance(error, kinds.OutOfMemoryError):
            return Loss("its worker ran out of memory", suspect=True)
        if isinstance(error, kinds.WorkerCrashedError):
            return Loss("its worker process died", suspect=True)
        if isinstance(
            error, kinds.NodeDiedError | kinds.ObjectLostError | kinds.LocalRayletDiedError
        ):
            return Loss("its machine was lost", suspect=False)
        return Loss(f"Ray could not run it ({str(error).strip().splitlines()[-1]})", suspect=True)

    def _outlive_node(self) -> None:
        self._attached.wait()
        self._node.wait()
        raise OptsweepError("this server's Ray node has ended; start the server again")

    def _follow(self, on_change: Callable[[], None]) -> None:
        self._attach()
        dashboard = None
        while not self._closing.is_set():
            if dashboard is None and (dashboard := self._dashboard()):
                log.info("Ray's dashboard is at %s (token: `optsweep token --ray`)", dashboard)
            nodes = [node for node in self._ray.nodes() if node["Alive"]]
            cpus = int(sum(node["Resources"].get("CPU", 0) for node in nodes))
            self._heard = time.monotonic()
            before, self.cluster = (
                self.cluster,
                Cluster(cpus=cpus, nodes=len(nodes), dashboard_url=dashboard),
            )
            if before is None or before.cpus != cpus:
                log.info("Ray is up. CPUs: %d, nodes: %d", cpus, len(nodes))
                for _ in range(cpus - (before.cpus if before else 0)):
                    self._prepare.remote()
                on_change()
            self._closing.wait(_POLL_SECONDS)

    def _attach(self) -> None:
        os.environ.pop("RAY_AUTH_TOKEN", None)
        os.environ.update(self._node.environment)
        import ray  # Only now: it reads the environment as it is imported.

        self._ray: Any = ray
        address, _ = self._node.ready()
        with self._attaching:
            if self._closing.is_set():
                return
            ray.init(
                address,
                _temp_dir=str(self._node.folder),
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
            self._attached.set()
        # The scheduler does the retrying, since it can tell which cell keeps killing its worker.
        self._compute = cache(ray.remote(max_retries=0)(task.compute).options)
        self._prepare = ray.remote(max_retries=0)(task.prepare)

    def _dashboard(self) -> str | None:
        address = self._ray._private.services.get_webui_url_from_internal_kv()
        return (
            os.environ.get("RAY_OVERRIDE_DASHBOARD_URL", f"http://{address}") if address else None
        )
