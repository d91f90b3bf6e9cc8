"""When each standing problem was last printed, for `--remind`.

This is a file of its own and not a part of the database, since a wrong config or a damaged
database are among the problems that it is for.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from gitea_sync.core.record import digest
from gitea_sync.home import make_room_for, state_folder


class Reminders:
    def __init__(self, job: str, hours: float) -> None:
        self._path = state_folder() / "reminders" / f"{_key(job)}.json"
        self._seconds = hours * 3600

    def due(self, problems: Sequence[str], standing: Sequence[str], *, are_all: bool) -> set[str]:
        """Those of `problems` to print now.

        Once one problem is due again, all are, so that many of them still make one mail a day.

        `standing` problems still exist, though this run does not print them. `are_all` says that
        the run has met every problem. Any other is then over, and is printed at once if it returns.
        """
        now, before = time.time(), self._read()
        known = {line: before[_key(line)] for line in problems if _key(line) in before}
        is_time = any(not 0 <= now - then < self._seconds for then in known.values())
        due = {line for line in problems if is_time or line not in known}
        after = {key: then for key, then in before.items() if now - then < self._seconds}
        if are_all:
            after = {key: after[key] for key in map(_key, standing) if key in after}
        after |= {_key(line): now if line in due else known[line] for line in problems}
        if after != before:
            self._write(after)
        return due

    def _read(self) -> dict[str, float]:
        try:
            return {key: float(then) for key, then in json.loads(self._path.read_bytes()).items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _write(self, times: dict[str, float]) -> None:
        with suppress(OSError):  # The problems are then printed again, which loses nothing.
            make_room_for(self._path)
            draft = self._path.with_suffix(".new")
            draft.write_text(json.dumps(times))
            os.replace(draft, self._path)


def _key(text: str) -> str:
    return digest(ascii(text))
