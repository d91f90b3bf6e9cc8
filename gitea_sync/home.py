"""The places in the user's home that hold what this machine remembers, and its tokens."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path, user_state_path


def state_folder() -> Path:
    """A container's user may have no home. The folder is then one that cannot be made.

    So the commands that only cache things there carry on, and the others name the remedy.
    """
    with suppress(RuntimeError):
        return user_state_path("gitea-sync")
    return Path(os.devnull, "gitea-sync")


def tokens_folder() -> Path:
    return user_config_path("gitea-sync") / "tokens"


def tea_configs() -> tuple[Path, Path]:
    # On Windows the folder would otherwise be tea/tea, for an author and an application.
    return user_config_path("tea", appauthor=False) / "config.yml", Path.home() / ".tea" / "tea.yml"


def make_room_for(path: Path) -> None:
    """Make the folders that are missing above `path`, for this user alone.

    `mkdir` gives its mode to the last folder only, so each is made by itself.
    """
    if not path.parent.is_dir():
        make_room_for(path.parent)
        path.parent.mkdir(mode=0o700, exist_ok=True)
