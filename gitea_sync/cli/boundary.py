"""The one place where a command is run and watched, and its outcome becomes an exit code."""

import json
import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from gitea_sync.cli import output, terminal
from gitea_sync.cli.flags import Common
from gitea_sync.errors import Exit, SyncError
from gitea_sync.home import make_room_for, state_folder
from gitea_sync.redaction import hide_stored, redact
from gitea_sync.report import Report, Result, Value, sentence
from gitea_sync.sync.options import Watcher

if TYPE_CHECKING:
    from rich.progress import Progress

Command = Iterator[Report]
"""A command yields its report, as a fixture does. Its remaining lines print that for a person.

They do not run for a program, or if a `Result` has no value. Problems are printed apart from them.
"""


_LONG_WORK = 0.7


def value_of(result: Result[Value]) -> Generator[Report, None, Value]:
    """For a command to yield its result from, and to go on with the value."""
    yield result
    assert result.value is not None
    return result.value


class _Finished(SystemExit):
    """An exit whose output has been printed."""


def execute(name: str, common: Common, command: Command, flags: dict[str, Any]) -> NoReturn:
    """Run the command, print its report as JSON or as text, name its problems, and exit."""
    if common.token_file:
        hide_stored(Path(os.path.expanduser(common.token_file)))
    try:
        with _watching(common), _stopping_on_signals(common.watcher):
            report = next(command)
    except KeyboardInterrupt:
        report = Report(name, interrupted=True)
    except Exception as error:
        report = Report(name, error=_explained(error))

    if common.json:
        terminal.emit(json.dumps(report.to_json(), indent=2))
    elif not (common.quiet or (isinstance(report, Result) and report.value is None)):
        next(command, None)
    reminders = None
    if common.quiet and flags.get("remind") is not None:
        # Two jobs differ in where they run or in their flags, and each has its own reader.
        job = (os.getcwd(), name, sorted((flags | {"remind": None}).items()))
        reminders = output.Reminders(repr(job), flags["remind"])
    if not (common.quiet and report.exit_code is Exit.LOCKED):
        output.show_problems(report, quiet=common.quiet, reminders=reminders)
    raise _Finished(int(report.exit_code))


@contextmanager
def answer_usage_error(arguments: list[str]) -> Iterator[None]:
    """Print a JSON object if Typer refuses the flags, since `--json` always promises one."""
    try:
        yield
    except SystemExit as end:
        if end.code == Exit.USAGE and "--json" in arguments and not isinstance(end, _Finished):
            error = "wrong usage; standard error says why"
            empty: dict[str, object] = {"version": 1, "command": None, "counts": {}, "bugs": []}
            print(json.dumps({**empty, "error": error}))
        raise


@contextmanager
def _stopping_on_signals(watcher: Watcher) -> Iterator[None]:
    """The first signal lets the bugs in hand finish; a second one stops at once."""

    def handle(number: int, frame: object) -> None:
        if watcher.stop.is_set() or not watcher.applying:
            raise KeyboardInterrupt
        watcher.stop.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _explained(error: Exception) -> SyncError:
    """One line for the user. A fault's traceback goes to a file, without the token."""
    if isinstance(error, SyncError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return SyncError(
            f"{error.strerror}: {error.filename or 'a file'}; check the disk and permissions"
        )
    message = f"unexpected {type(error).__name__}: {error}; this is a fault in gitea-sync"
    try:
        path = state_folder() / "crash.log"
        make_room_for(path)
        path.touch(mode=0o600)
        details = "".join(traceback.format_exception(error))
        path.write_text(redact(f"{sys.version}\n{details}"), errors="backslashreplace")
    except OSError:
        return SyncError(message)
    return SyncError(f"{message}, please report it with {path}")


@contextmanager
def _watching(common: Common) -> Iterator[None]:
    """What a person sees meanwhile: a progress bar, the guard's question, the requests."""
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
