"""When each standing problem was last printed, for `--remind`.

This is in the machine's cache and not in a repository's state, since a wrong config or a damaged
state are among the problems that it is for. If it is lost, they are only printed again.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from gitea_sync.state.cache import key_of, with_cache


class Reminders(NamedTuple):
    job: str
    hours: float

    def due(self, problems: Sequence[str], standing: Sequence[str], *, are_all: bool) -> set[str]:
        """Those of `problems` to print now.

        Once one problem is due again, all are, so that many of them still make one mail a day.

        `standing` problems still exist, though this run does not print them. `are_all` says that
        the run has met every problem. Any other is then over, and is printed at once if it returns.
        """
        now, key = time.time(), key_of("reminders", self.job)
        then, before = with_cache(lambda cache: cache.one("histories", key)) or (0, set())
        known: set[int] = before if 0 <= now - then < self.hours * 3600 else set()
        due = {line for line in problems if key_of(line) not in known}
        if are_all:
            known = known & {*map(key_of, [*problems, *standing])}
        if (after := known | {*map(key_of, due)}) != before or due:
            with_cache(lambda cache: cache.put("histories", {key: (then if known else now, after)}))
        return due
