"""What the scheduler needs of its workers, wherever they are."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from optsweep.catalogue import Source
from optsweep.client.schemas import Cluster
from optsweep.core.cell import Job
from optsweep_workers.task import TaskResult
from optsweep_workers.worker import Progress


class Loss(NamedTuple):
    """A task that gave no outcome. It is `suspect` if it may itself have been the cause."""

    reason: str
    suspect: bool


News = Progress | TaskResult | Loss
DIED = Loss("its worker process died", suspect=True)


class Order(NamedTuple):
    """A task. Its worker ends if nothing advances for `patience` seconds."""

    jobs: Sequence[Job]
    sources: Sequence[Source]
    patience: float


class Pool:
    """`cluster` is None until the workers can be reached."""

    cluster: Cluster | None = None

    def start(self, on_change: Callable[[], None], on_failure: Callable[[Exception], None]) -> None:
        """Begin in the background, and from then on follow the number of workers."""

    def close(self) -> None:
        """End the workers that are this pool's own."""

    def responsive(self) -> bool:
        return True

    def expect(self, cpu_seconds: float) -> None:
        """Hear how much work is waiting."""

    def send(
        self, order: Order, on_news: Callable[[News], None], spare: bool = False
    ) -> Callable[[], None]:
        """Start a task, and return a function that kills it. `on_news` is called in any thread.

        Tasks start in order, one for each CPU, but that for the `spare` worker starts at once.
        """
        raise NotImplementedError

    def keep_spare(self) -> None:
        """Have one more worker than there are CPUs."""

    def drop_spare(self) -> None:
        """Let that worker go."""
