"""Rename and rewrite the files of a renumbering: all of them, or none."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gitea_sync.errors import (
    BugError,
    SyncError,
)
from gitea_sync.files import atomic


@dataclass(frozen=True)
class Rewrite:
    name: str
    new_name: str
    data: bytes
    new_data: bytes


def carry_out(folder: Path, rewrites: list[Rewrite]) -> None:
    """If one of them fails, those before it are taken back."""
    undos: list[Callable[[], None]] = []
    with _uninterrupted():
        try:
            for rewrite in rewrites:
                old, new = folder / rewrite.name, folder / rewrite.new_name
                if new != old:
                    _move(old, new)
                    undos.append(partial(_move, new, old))
                if rewrite.new_data != rewrite.data:
                    atomic.replace(new, rewrite.data, rewrite.new_data)
                    undos.append(partial(atomic.replace, new, rewrite.new_data, rewrite.data))
        except BaseException:
            _take_back(undos)
            raise


def _take_back(undos: list[Callable[[], None]]) -> None:
    stuck = []
    for undo in reversed(undos):
        try:
            undo()
        except BugError as error:
            stuck.append(str(error))
    if stuck:
        raise SyncError(
            f"the renumbering failed, and {len(stuck)} of its changes could not be taken back "
            f"({stuck[0]}); give the command again to finish it"
        )


def _move(old: Path, new: Path) -> None:
    if os.path.lexists(new):
        raise BugError(f"another file is already named {new}; move it away")
    try:
        old.rename(new)
    except OSError as error:
        raise BugError(f"cannot rename {old.name}: {error.strerror}; check its folder") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """The writes take a moment, and Ctrl-C in the middle of them would leave half."""
    stops = (signal.SIGINT, signal.SIGTERM)
    before = {number: signal.signal(number, signal.SIG_IGN) for number in stops}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
