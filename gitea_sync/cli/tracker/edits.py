"""What `set`, `seen`, `close` and `reopen` have in common: editing, and saying what changed."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gitea_sync.cli.terminal import say
from gitea_sync.errors import BugError, SyncError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.core.record import Record
    from gitea_sync.files.bugfile import BugFile
    from gitea_sync.local.tracker.editing import FieldEditor
    from gitea_sync.local.tracker.roster import Bug, Roster


def edit_each(
    editor: "FieldEditor",
    roster: "Roster",
    report: Report,
    bugs: "Sequence[Bug]",
    change: "Callable[[BugFile], Record]",
) -> None:
    """A bug that cannot be written does not stop the others."""
    report.extra["bugs"], failures = [], []
    for bug in dict.fromkeys(bugs):
        try:
            edited, changes = editor.edit(bug, change)
            report.extra["bugs"].append({**roster.described(edited), "changes": changes})
        except BugError as error:
            failures.append(str(error))
    if failures:
        raise SyncError(". ".join(failures))


def show_edits(report: Report) -> None:
    from gitea_sync.local.tracker.query import words_in

    for bug in report.extra["bugs"]:
        values = {**bug["fields"], "title": bug["title"]}
        changes = [
            f"{name}={', '.join(words_in(values[name]))}" if name in values else f"no {name}"
            for name in bug["changes"]
        ]
        unchanged = f"nothing to change; it is {bug['status'] or 'open'}"
        say(f"{bug['id']}: {'; '.join(changes) or unchanged}")
