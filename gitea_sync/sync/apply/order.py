"""Keep creates in the order of their ids, while threads prepare and finish them side by side."""

import threading
import time
from collections.abc import Iterable
from itertools import pairwise

_HEAD_START = 0.003
"""In seconds: about twice what a thread needs to wake up and send a prepared request."""


class CreateOrder:
    """An id that was not listed has no turn to wait for."""

    def __init__(self, bug_ids: Iterable[str]) -> None:
        self._ended = {bug_id: threading.Event() for bug_id in bug_ids}
        self._before = {later: bug_id for bug_id, later in pairwise(self._ended)}
        self._awaited: set[str] = set()

    def wait(self, bug_id: str) -> None:
        if (earlier := self._before.get(bug_id)) is not None:
            self._awaited.add(earlier)
            self._ended[earlier].wait()

    def end(self, bug_id: str) -> None:
        """A bug that gives up its turn still keeps later ones behind earlier ones."""
        self.wait(bug_id)
        if bug_id in self._ended:
            self._ended[bug_id].set()

    def pass_on(self, bug_id: str) -> None:
        """End a turn, and stand aside while the thread that waits for it sends its create.

        Python runs one thread at a time, and Gitea would be idle while the two took turns.
        """
        is_awaited = bug_id in self._awaited
        self.end(bug_id)
        if is_awaited:
            time.sleep(_HEAD_START)
