"""Let threads write side by side until the server shows that it cannot take that."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gitea_sync.errors import BugError


class Writers:
    """On MySQL, writes to issues that share a label or a milestone deadlock, and Gitea answers
    500 to all but one. From the first such answer on, writes therefore go one at a time.
    """

    def __init__(self) -> None:
        self.one_at_a_time = False
        self._writing = 0
        self._changed = threading.Condition()
        self._own = threading.local()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not (self.one_at_a_time and self._writing))
            self._writing += 1
        try:
            yield
        finally:
            with self._changed:
                self._writing -= 1
                self._changed.notify_all()

    @property
    def fault(self) -> BugError | None:
        """The 500 that this thread's latest write ended in, if it did."""
        return getattr(self._own, "fault", None)

    @fault.setter
    def fault(self, error: BugError | None) -> None:
        self._own.fault = error
