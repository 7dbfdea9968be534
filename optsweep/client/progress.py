"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from optsweep.client.schemas import SweepSummary


def duration(seconds: float) -> str:
    for unit, length in ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.{1 if seconds < 10 * length else 0}f} {unit}"
    return f"{seconds:.{1 if seconds < 10 else 0}f} s"


def runs_so_far(sweep: SweepSummary) -> str:
    reused = f" ({sweep.runs_reused:,} reused)" if sweep.runs_reused else ""
    return f"{sweep.runs_done:,}/{sweep.runs_total:,} runs{reused}"


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[SweepSummary | str], None]]:
    """Yield a function that shows a sweep's progress, or the reason why there is no news."""
    notebook = "ipykernel" in sys.modules
    # A notebook redraws a line as a terminal does, and so needs no widgets.
    console = Console(
        stderr=True, quiet=not shown, force_jupyter=False, force_terminal=notebook or None
    )
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(
        BarColumn(24),
        text,
        console=console,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=shown and not notebook,
    )
    task, said = bar.add_task("", total=None), None

    def show(news: SweepSummary | str) -> None:
        nonlocal said
        if (reason := news if isinstance(news, str) else news.waiting) and reason != said:
            console.print(
                f"Waiting: {reason}", markup=False, highlight=False, style="dim", soft_wrap=True
            )
        said = reason
        if not isinstance(news, str):
            left = "" if news.seconds_left is None else f", {duration(news.seconds_left)} left"
            # Not the bar's own guess from the count: runs differ in cost a thousandfold.
            description = f"{news.progress:.1%}, {runs_so_far(news)}{left}"
            bar.update(
                task,
                completed=news.progress,
                total=1,
                description=description,
                refresh=True,
            )

    with bar:
        yield show
