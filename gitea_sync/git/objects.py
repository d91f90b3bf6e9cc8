"""Read a checkout's commits and blobs, without ever asking a person or waiting for long.

Only git's plumbing is used, because the user's `log.*`, `diff.*` and `color.*` settings do not
reach it. A partial clone fetches what it lacks in the middle of a read. That is allowed until it
first fails, and whatever is not here counts as missing from then on.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL

from gitea_sync.git.checkout import NO_FETCHES, Checkout, GitError, Process, end_with_children
from gitea_sync.git.commits import CHANGES, Change, changes_in

PATIENCE_SECONDS = 20.0


class GitObjects:
    """Not for several threads at once. Close it, to end the git that it keeps for reading."""

    def __init__(self, checkout: Checkout, max_bytes: int, *, may_fetch: bool = True) -> None:
        self._checkout, self._max_bytes, self._may_fetch = checkout, max_bytes, may_fetch
        self._reader: Process | None = None
        self.is_whole = True
        """False once anything that was asked for has been missing."""

    def changes(self, path: Path, *revisions: str) -> Iterator[Change]:
        """What each commit did at or below `path`, a commit before its parents.

        `revisions` are arguments of `git rev-list`. A merge counts only where it made a version
        that none of its parents had.
        """
        commits = self._output("rev-list", "--date-order", *revisions, "--")
        return changes_in(commits and self._output(*CHANGES, "-c", "--", str(path), given=commits))

    def deleted(self, *arguments: str) -> list[str]:
        """The paths that `diff-tree` or `diff-index` finds deleted."""
        return self._output(*arguments, "--name-only", "--diff-filter=D", "-z", "--").split("\0")

    def blob(self, name: str) -> bytes | None:
        """By its id, or as `COMMIT:PATH`. None if it is not to be had, or too large."""
        # When a fetch fails, some versions of git answer "missing" and others exit.
        with suppress(GitError, OSError, ValueError):
            reader = self._reader or self._start("cat-file", "--batch", fetch=self._may_fetch)
            self._reader = reader
            assert reader.stdin is not None and reader.stdout is not None
            with _with_patience(reader):
                reader.stdin.write(os.fsencode(f"{name}\n"))
                reader.stdin.flush()
                size = int(reader.stdout.readline().rpartition(b" ")[2])
                if size > self._max_bytes:
                    self.close()
                    return None
                data = reader.stdout.read(size + 1)
            if len(data) > size:
                return data[:-1]
        self._may_fetch = self.is_whole = False
        self.close()
        return None

    def close(self) -> None:
        if reader := self._reader:
            self._reader = None
            end_with_children(reader)
            with suppress(OSError):
                reader.communicate()

    def _output(self, *arguments: str, given: str = "") -> str:
        """What git printed, as far as it got. A clone may lack even the trees of old commits."""
        output, data = b"", os.fsencode(given)
        with suppress(GitError):
            code, output, _ = self._checkout.call(*arguments, given=data, env=NO_FETCHES)
            if code and given and self._may_fetch:
                with self._start(*arguments, fetch=True) as git, _with_patience(git):
                    output = max(output, git.communicate(data)[0], key=len)
                code, self._may_fetch = git.returncode, not git.returncode
            if not code:
                return os.fsdecode(output)
        self.is_whole = False
        return os.fsdecode(output)

    def _start(self, *arguments: str, fetch: bool) -> Process:
        env = {} if fetch else NO_FETCHES
        return self._checkout.start(*arguments, env=env, stderr=DEVNULL, start_new_session=True)


@contextmanager
def _with_patience(git: Process) -> Iterator[None]:
    """End this git if the block takes too long, or is interrupted."""
    timer = threading.Timer(PATIENCE_SECONDS, end_with_children, [git])
    timer.start()
    try:
        yield
    except BaseException:
        end_with_children(git)
        raise
    finally:
        timer.cancel()
