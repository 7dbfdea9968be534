"""Local workers for small work, and Ray once there is enough to be worth its start.

Ray takes several seconds and about 1 GB to start, which is more than most sweeps need in all. A
long sweep does not notice that, and gains Ray's dashboard.
"""

from collections.abc import Callable
from contextlib import ExitStack

from optsweep_workers.local_pool import LocalPool
from optsweep_workers.node import RayNode
from optsweep_workers.pool import News, Order, Pool
from optsweep_workers.ray_pool import RayPool

#: For each CPU. Ray takes about half as long to start, and the work goes on meanwhile.
_WORTH_SECONDS = 10


class GrowingPool(Pool):
    def __init__(self, cpus: int, new_node: Callable[[], RayNode]) -> None:
        self._cpus = cpus
        self._new_node = new_node
        self._ray: RayPool | None = None
        self._now: Pool = LocalPool(cpus)
        self.cluster = self._now.cluster
        self._exits = ExitStack()
        self._exits.callback(self._now.close)

    def start(self, on_change: Callable[[], None], on_failure: Callable[[Exception], None]) -> None:
        self._on_change = on_change
        self._on_failure = on_failure

    def close(self) -> None:
        self._exits.close()

    def responsive(self) -> bool:
        return self._now.responsive()

    def expect(self, cpu_seconds: float) -> None:
        """Only this changes the pool, so that its one caller never sends to one that is closed."""
        if self._ray is None and cpu_seconds > _WORTH_SECONDS * self._cpus:
            node = self._exits.enter_context(self._new_node())
            self._ray = RayPool(node)
            self._exits.callback(self._ray.close)
            self._ray.start(self._on_change, self._on_failure)
        if self._ray and self._ray.cluster and self._now is not self._ray:
            self._now.close()
            self._now = self._ray
        self.cluster = self._now.cluster

    def send(
        self, order: Order, on_news: Callable[[News], None], spare: bool = False
    ) -> Callable[[], None]:
        return self._now.send(order, on_news, spare)

    def keep_spare(self) -> None:
        self._now.keep_spare()

    def drop_spare(self) -> None:
        self._now.drop_spare()
