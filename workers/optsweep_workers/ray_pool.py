"""The service's hold on Ray: attach to a node, send tasks, and say what became of them."""

import itertools
import json
import logging
import os
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from typing import Any

from optsweep.client.schemas import Cluster
from optsweep.core.errors import OptsweepError
from optsweep.engine.preparing import prepare
from optsweep_workers import worker
from optsweep_workers.node import RayNode
from optsweep_workers.pool import DIED, Loss, News, Order, Pool
from optsweep_workers.task import TaskResult
from optsweep_workers.worker import Progress

log = logging.getLogger("optsweep")

_POLL_SECONDS = 1
_SILENT_SECONDS = 10
_DETACH_SECONDS = 5
_LISTEN_SECONDS = 0.25


class RayPool(Pool):
    """The workers of a Ray cluster."""

    def __init__(self, node: RayNode) -> None:
        self._node = node
        self._heard = 0.0
        self._attaching = threading.Lock()
        self._attached = threading.Event()
        self._closing = threading.Event()
        self._prefix = f"optsweep-{secrets.token_hex(6)}-"
        self._count = itertools.count()
        self._listeners: dict[str, Callable[[Progress], None]] = {}
        self._spare: Any = None
        self._computing_node = ""

    def start(self, on_change: Callable[[], None], on_failure: Callable[[Exception], None]) -> None:
        def report(watch: Callable[[], None]) -> None:
            try:
                watch()
            except Exception as error:
                if not self._closing.is_set():
                    on_failure(error)

        # Each in its own thread, because any call to a Ray that has died blocks for a minute.
        for watch in partial(self._follow, on_change), self._listen, self._outlive_node:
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
        self, order: Order, on_news: Callable[[News], None], spare: bool = False
    ) -> Callable[[], None]:
        cell = order.jobs[0].cell
        key = f"{self._prefix}{next(self._count)}"
        function = "an expression" if cell.landscape.expression else cell.landscape.name
        # The name is also a label of Ray's metrics, so it must not take many values.
        options = self._spare.work.options if spare else self._work
        ref = options(name=f"{cell.method} on {function}").remote(*order, partial(_report, key))
        self._listeners[key] = on_news

        def end(future: Future[TaskResult]) -> None:
            del self._listeners[key]
            on_news(self._result(future))

        ref.future().add_done_callback(end)
        return self.drop_spare if spare else lambda: self._ray.cancel(ref, force=True)

    def keep_spare(self) -> None:
        if self._spare is None:
            affinity = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
            place = affinity(self._computing_node, soft=True)
            self._spare = self._new_spare.options(scheduling_strategy=place).remote()

    def drop_spare(self) -> None:
        if self._spare is not None:
            self._ray.kill(self._spare)
        self._spare = None

    def _listen(self) -> None:
        self._attached.wait()
        from ray.experimental import internal_kv as store

        while not self._closing.wait(_LISTEN_SECONDS):
            if not self._listeners:
                continue
            for key in store._internal_kv_list(self._prefix):
                report = store._internal_kv_get(key)
                store._internal_kv_del(key)
                listener = self._listeners.get(key.decode())
                if report and listener:
                    listener(Progress(*json.loads(report)))

    def _result(self, future: Future[TaskResult]) -> TaskResult | Loss:
        error = future.exception()
        kinds = self._ray.exceptions
        if error is None:
            return future.result()
        if isinstance(error, kinds.OutOfMemoryError):
            return Loss("its worker ran out of memory", suspect=True)
        if isinstance(error, kinds.WorkerCrashedError | kinds.RayActorError):
            return DIED
        if isinstance(
            error, kinds.NodeDiedError | kinds.ObjectLostError | kinds.LocalRayletDiedError
        ):
            return Loss("its machine was lost", suspect=False)
        reason = str(error).strip().rpartition("\n")[2] or type(error).__name__
        return Loss(f"Ray could not run it ({reason})", suspect=True)

    def _outlive_node(self) -> None:
        self._attached.wait()
        self._node.wait()
        raise OptsweepError("this server's Ray node has ended; start the server again")

    def _follow(self, on_change: Callable[[], None]) -> None:
        self._attach()
        dashboard = None
        while not self._closing.is_set():
            if dashboard is None:
                dashboard = self._dashboard()
                if dashboard:
                    log.info("Ray's dashboard is at %s (token: `optsweep token --ray`)", dashboard)
            nodes = [node for node in self._ray.nodes() if node["Alive"]]
            cpus = int(sum(node["Resources"].get("CPU", 0) for node in nodes))
            self._computing_node = max(nodes, key=lambda n: n["Resources"].get("CPU", 0))["NodeID"]
            self._heard = time.monotonic()
            before = self.cluster
            self.cluster = Cluster(cpus=cpus, nodes=len(nodes), dashboard_url=dashboard)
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
        self._work = cache(ray.remote(max_retries=0)(worker.work).options)
        self._prepare = ray.remote(max_retries=0)(lambda: prepare())
        self._new_spare: Any = ray.remote(num_cpus=0)(worker.Spare)

    def _dashboard(self) -> str | None:
        address = self._ray._private.services.get_webui_url_from_internal_kv()
        if not address:
            return None
        return os.environ.get("RAY_OVERRIDE_DASHBOARD_URL", f"http://{address}")


def _report(key: str, progress: Progress) -> None:
    from ray.experimental.internal_kv import _internal_kv_put

    _internal_kv_put(key, json.dumps(progress))
