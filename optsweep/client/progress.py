"""A progress bar, on standard error or in a notebook."""

import html
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from optsweep.client.schemas import SweepSummary

Show = Callable[[SweepSummary | str], None]


def duration(seconds: float) -> str:
    for unit, length in ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.{1 if seconds < 10 * length else 0}f} {unit}"
    return f"{seconds:.{1 if seconds < 10 else 0}f} s"


def runs_so_far(sweep: SweepSummary) -> str:
    reused = f" ({sweep.runs_reused:,} reused)" if sweep.runs_reused else ""
    return f"{sweep.runs_done:,}/{sweep.runs_total:,} runs{reused}"


def _described(sweep: SweepSummary) -> str:
    """The time left is not a bar's own guess from the count: runs differ in cost a thousandfold."""
    left = "" if sweep.seconds_left is None else f", {duration(sweep.seconds_left)} left"
    return f"{sweep.progress:.1%}, {runs_so_far(sweep)}{left}"


def progress_bar(shown: bool) -> AbstractContextManager[Show]:
    """Give a function that shows a sweep's progress, or the reason why there is no news."""
    if not shown:
        return nullcontext(lambda _: None)
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return nullcontext(_in_notebook(sys.modules["IPython.display"]))
    return _in_terminal()


def _reason(news: SweepSummary | str) -> str | None:
    """Why the sweep is not advancing, if it is not."""
    return news if isinstance(news, str) else news.waiting


def _in_notebook(display: Any) -> Show:
    """Plain HTML needs no widgets, and is still there when the notebook is opened again."""
    output = display.display({"text/plain": ""}, raw=True, display_id=True)
    progress = 0.0
    text = ""

    def show(news: SweepSummary | str) -> None:
        nonlocal progress, text
        if not isinstance(news, str):
            progress = news.progress
            text = _described(news)
        reason = _reason(news)
        words = f"{text}. Waiting: {reason}" if reason else text
        bar = (
            f'<progress value="{progress}" style="width: 14em; vertical-align: middle"></progress>'
        )
        output.update(
            {"text/html": f"{bar}&ensp;{html.escape(words)}", "text/plain": words}, raw=True
        )

    return show


@contextmanager
def _in_terminal() -> Iterator[Show]:
    console = Console(stderr=True, force_jupyter=False)
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(BarColumn(24), text, console=console, auto_refresh=False, redirect_stdout=False)
    task = bar.add_task("", total=None)
    said = None

    def show(news: SweepSummary | str) -> None:
        nonlocal said
        reason = _reason(news)
        if reason and reason != said:
            console.print(
                f"Waiting: {reason}", markup=False, highlight=False, style="dim", soft_wrap=True
            )
        said = reason
        if not isinstance(news, str):
            bar.update(
                task, completed=news.progress, total=1, description=_described(news), refresh=True
            )

    with bar:
        yield show
