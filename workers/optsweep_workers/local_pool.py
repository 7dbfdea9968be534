"""Workers on this machine alone, which are there at once. They run the same task as Ray's."""

import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection

from optsweep.client.schemas import Cluster
from optsweep.core.forking import Child, Ended
from optsweep.engine.preparing import prepare
from optsweep_workers import worker
from optsweep_workers.pool import DIED, News, Order, Pool


@dataclass
class _Errand:
    order: Order
    on_news: Callable[[News], None]
    child: Child | None = None
    killed: bool = False


class LocalPool(Pool):
    """Each CPU has a thread here, which keeps a worker from its first task on."""

    def __init__(self, cpus: int) -> None:
        self.cluster = Cluster(cpus=cpus, nodes=1, dashboard_url=None)
        self._cpus = cpus
        self._errands: queue.SimpleQueue[_Errand | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        for _ in range(cpus):
            self._employ(self._errands)

    def close(self) -> None:
        """Workers end after the tasks that they have, or else with this process."""
        for _ in range(self._cpus):
            self._errands.put(None)

    def send(
        self, order: Order, on_news: Callable[[News], None], spare: bool = False
    ) -> Callable[[], None]:
        errand = _Errand(order, on_news)
        if spare:
            only_this: queue.SimpleQueue[_Errand | None] = queue.SimpleQueue()
            only_this.put(errand)
            only_this.put(None)
            self._employ(only_this)
        else:
            self._errands.put(errand)

        def kill() -> None:
            with self._lock:
                errand.killed = True
                if errand.child:
                    errand.child.kill()

        return kill

    def _employ(self, errands: "queue.SimpleQueue[_Errand | None]") -> None:
        threading.Thread(target=self._attend, args=(errands,), name="worker", daemon=True).start()

    def _attend(self, errands: "queue.SimpleQueue[_Errand | None]") -> None:
        child = None
        while errand := errands.get():
            with self._lock:
                if errand.killed:
                    continue
                child = _living(child)
                errand.child = child
            news = _outcome(child, errand)
            with self._lock:
                errand.child = None
                if errand.killed or news is DIED:
                    child.close()
                    child = None
            errand.on_news(news)
        if child:
            child.close()


def _living(child: Child | None) -> Child:
    """Return this worker, or a new one if it has ended."""
    if child and child.alive():
        return child
    if child:
        child.close()
    return Child(_serve, prepare)


def _outcome(child: Child, errand: _Errand) -> News:
    child.send(errand.order)
    try:
        news = child.receive()
        while isinstance(news, worker.Progress):
            errand.on_news(news)
            news = child.receive()
    except Ended:
        return DIED
    return news


def _serve(connection: Connection) -> None:
    while True:
        order: Order = connection.recv()
        connection.send(worker.work(*order, connection.send))
