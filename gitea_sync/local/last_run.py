"""What the last run here saw of Gitea, for the commands that work on the files.

It loads less than a `Store` does. State that is missing or unusable just has no answer.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from gitea_sync.core.issue import Repository
from gitea_sync.errors import SyncError
from gitea_sync.settings.declared import Settings
from gitea_sync.state import migrations
from gitea_sync.state.database import Database, state_path
from gitea_sync.state.issues import IssueCache
from gitea_sync.state.notes import Notes

_T = TypeVar("_T")


def repository(settings: Settings) -> Repository | None:
    """The repository as a run last saw it."""
    return asked(settings, lambda database: Notes(database).repository())


def held(settings: Settings) -> dict[str, str]:
    """By a bug's id, why it was last found held in this folder or on the job's branch."""

    def ask(database: Database) -> dict[str, str]:
        return Notes(database).held(None).get() | Notes(database).held(settings.dir).get()

    return asked(settings, ask) or {}


def closing_commit(settings: Settings, number: int) -> str | None:
    """The commit that closed an issue, if a run here has pulled that close."""

    def ask(database: Database) -> str | None:
        issues = IssueCache(database)
        issue = issues.issue(number)
        return issues.closing_commit(issue).get() if issue else None

    return asked(settings, ask)


def issue_ids(settings: Settings) -> dict[int, list[str]]:
    """The ids of each issue that was last seen, its present one first."""
    summaries = asked(settings, lambda database: IssueCache(database).summaries()) or {}
    return {n: summary.ids or [settings.import_.id_of(n)] for n, summary in summaries.items()}


def asked(settings: Settings, ask: Callable[[Database], _T | None]) -> _T | None:
    path = state_path(settings.url, settings.repo)
    with suppress(SyncError, OSError):
        if path.exists():
            with closing(Database(path, migrations.CACHES)) as database:
                return ask(database)
    return None
