"""`seen`: count another sighting of a bug."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from gitea_sync.cli.flags import Common, OneBug, with_flag_groups
from gitea_sync.cli.tracker.edits import edit_each, show_edits
from gitea_sync.cli.tracker.frame import on_the_files
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Roster


@with_flag_groups
def seen(
    bug: OneBug,
    common: Common,
    reopen: Annotated[bool, Option("--reopen", help="Reopen it if it is closed.")] = False,
) -> None:
    """Note that a bug has happened again.

    It raises occurrences and sets last_seen.

    \b
    Example:
      gitea-sync seen 1740
    """

    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.core import remedies
        from gitea_sync.local.tracker.editing import FieldEditor
        from gitea_sync.local.tracker.naming import bug_called

        editor, found = FieldEditor(roster, report.warn), bug_called(roster, bug)
        edit_each(editor, roster, report, [found], lambda file: editor.seen(file, reopen=reopen))
        if report.extra["bugs"][0]["closed"]:
            original = found.word("duplicate_of")
            report.warn(
                f"{found.id} is closed as {found.status}{f' of {original}' if original else ''}; "
                f"if it is back, run {remedies.command('reopen', found.id)}"
            )

    on_the_files("seen", common, job, show_edits)
