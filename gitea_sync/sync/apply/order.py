"""Keep one part of some jobs in order, while threads run the rest of them side by side."""

import threading
from collections.abc import Iterable
from itertools import pairwise


class Turns:
    """Names that were not listed have no turn to wait for."""

    def __init__(self, names: Iterable[str]) -> None:
        self._ended = {name: threading.Event() for name in names}
        self._before = {later: self._ended[name] for name, later in pairwise(self._ended)}

    def wait(self, name: str) -> None:
        if name in self._before:
            self._before[name].wait()

    def end(self, name: str) -> None:
        """A job that gives up its turn still keeps later ones behind earlier ones."""
        self.wait(name)
        if name in self._ended:
            self._ended[name].set()
