"""The note that lets `renumber` finish its work when it is given again after a kill.

By then some files mention the new id, so the second try must choose the same one. And a file may
have its new name but still its old content, where no command would look for it.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from gitea_sync.core.record import digest
from gitea_sync.home import make_room_for, state_folder


class Unfinished:
    """There is one note for each folder and pair of arguments. Renumbering works without it too."""

    def __init__(self, folder: Path, old: str, new: str | None) -> None:
        self._folder = folder
        self._path = state_folder() / f"renumbering-{digest(ascii((folder, old, new)))}.json"

    def note(self, new_id: str, moves: Iterable[tuple[str, str, bytes]]) -> None:
        """Each move is a file's name, its new name, and its content before the change."""
        listed = [(name, new_name, sha256(data).hexdigest()) for name, new_name, data in moves]
        with suppress(OSError):
            make_room_for(self._path)
            self._path.write_text(json.dumps([new_id, listed]))

    def resume(self) -> str | None:
        """Give half-changed files their old names back. Returns the id that had been chosen."""
        try:
            new_id, moves = json.loads(self._path.read_bytes())
            for name, new_name, content in moves:
                self._move_back(self._folder / new_name, self._folder / name, content)
        except (OSError, ValueError, TypeError):
            return None
        self.forget()
        return str(new_id)

    def forget(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _move_back(self, new: Path, old: Path, content: str) -> None:
        is_moved = new.is_file() and not os.path.lexists(old)
        if is_moved and sha256(new.read_bytes()).hexdigest() == content:
            new.rename(old)
