"""What a person sees while a run works: a progress bar, the guard's question, its requests."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gitea_sync.cli import terminal
from gitea_sync.cli.flags import Common
from gitea_sync.report import sentence

if TYPE_CHECKING:
    from rich.progress import Progress

_LONG_WORK = 0.7


@contextmanager
def watching(common: Common) -> Iterator[None]:
    watcher, bar, requests = common.watcher, _Bar(), _Requests()
    if not (common.quiet or common.json):
        if terminal.is_interactive():
            watcher.confirm = _confirm
        if sys.stderr.isatty() and not common.verbose:
            watcher.progress = bar.update
    logger = logging.getLogger("gitea_sync")
    if common.verbose:
        logger.addHandler(requests)
        logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        bar.close()
        logger.removeHandler(requests)
        logger.setLevel(logging.NOTSET)


def _confirm(cause: str) -> bool:
    return terminal.ask(f"{sentence(cause)} Go ahead? [y/N]").lower() in ("y", "yes")


class _Requests(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        terminal.complain(record.getMessage(), "dim")


class _Bar:
    """Appears once the work has proved long."""

    def __init__(self) -> None:
        self._started: float | None = None
        self._progress: Progress | None = None

    def update(self, what: str, done: int, total: int) -> None:
        self._started = self._started or time.monotonic()
        if self._progress is None:
            if time.monotonic() - self._started < _LONG_WORK:
                return
            from rich import console, progress

            self._progress = progress.Progress(
                "{task.description}",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                "left",
                console=console.Console(stderr=True),
                transient=True,
            )
            self._progress.add_task(what)
            self._progress.start()
        task = self._progress.tasks[0]
        if task.description != what:
            self._progress.reset(task.id, description=what)
        self._progress.update(task.id, completed=done, total=total)

    def close(self) -> None:
        if self._progress:
            self._progress.stop()
