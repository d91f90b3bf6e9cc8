"""A quick look into the local state, for commands that do not need all that a `Store` loads."""

from contextlib import closing
from pathlib import Path

from gitea_sync.core.issue import Repository
from gitea_sync.state import migrations
from gitea_sync.state.database import Database
from gitea_sync.state.notes import Notes


def known_repository(path: Path) -> Repository | None:
    """The repository as a run last saw it, if there has been one."""
    if not path.exists():
        return None
    with closing(Database(path, migrations.CACHES)) as database:
        return Notes(database).repository()
