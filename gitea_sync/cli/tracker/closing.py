"""What `close` and `reopen` have in common."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gitea_sync.cli import completion
from gitea_sync.cli.flags import Common
from gitea_sync.cli.tracker.edits import edit_each, show_edits
from gitea_sync.cli.tracker.frame import on_the_files
from gitea_sync.errors import UsageError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Roster


@dataclass(frozen=True)
class StateFlags:
    status: Annotated[
        str | None,
        Option("--as", metavar="STATUS", help="The status.", autocompletion=completion.statuses),
    ] = None
    note: Annotated[str | None, Option(metavar="TEXT", help="Why; it is the status_note.")] = None


def close_or_reopen(
    command: str,
    names: list[str],
    flags: StateFlags,
    common: Common,
    duplicate_of: str | None = None,
) -> None:
    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.local.tracker.editing import FieldEditor
        from gitea_sync.local.tracker.naming import bug_called, bugs_called

        editor, closed = FieldEditor(roster, report.warn), command == "close"
        bugs = [bug for name in names for bug in bugs_called(roster, name)]
        original = None if duplicate_of is None else bug_called(roster, duplicate_of)
        if original and original in bugs:
            raise UsageError(f"{original.id} cannot be a duplicate of itself")
        if original and (first := original.word("duplicate_of")):
            report.warn(f"{original.id} is itself a duplicate of {first}")
        status = editor.status_for(closed, flags.status, duplicate=bool(original))
        how = (closed, status, flags.note, original.id if original else None)
        edit_each(editor, roster, report, bugs, lambda file: editor.with_state(file, *how))

    on_the_files(command, common, job, show_edits)
