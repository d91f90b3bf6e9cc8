"""Keep creates in the order of their ids, while threads prepare and finish them side by side."""

import threading
from collections.abc import Iterable
from itertools import pairwise


class CreateOrder:
    """An id that was not listed has no turn to wait for."""

    def __init__(self, bug_ids: Iterable[str]) -> None:
        self._ended = {bug_id: threading.Event() for bug_id in bug_ids}
        self._before = {later: self._ended[bug_id] for bug_id, later in pairwise(self._ended)}

    def wait(self, bug_id: str) -> None:
        if bug_id in self._before:
            self._before[bug_id].wait()

    def end(self, bug_id: str) -> None:
        """A bug that gives up its turn still keeps later ones behind earlier ones."""
        self.wait(bug_id)
        if bug_id in self._ended:
            self._ended[bug_id].set()
