"""`set`: change a bug's fields."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli import completion
from gitea_sync.cli.flags import Common, OneBug, with_flag_groups
from gitea_sync.cli.tracker.edits import edit_each, show_edits
from gitea_sync.cli.tracker.frame import on_the_files
from gitea_sync.errors import UsageError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Roster


@with_flag_groups
def set_(
    bug: OneBug,
    common: Common,
    fields: Annotated[
        list[str] | None,
        Argument(
            metavar="[FIELD=VALUE]...",
            help="Also FIELD+=WORD and FIELD-=WORD, for a list.",
            autocompletion=completion.assignments,
            show_default=False,
        ),
    ] = None,
    unset: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="Remove this field.", autocompletion=completion.fields),
    ] = None,
) -> None:
    """Change a bug's fields or its title, and no other line.

    \b
    Example:
      gitea-sync set 1740 severity=crash tags+=regression
    """

    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.local.tracker.editing import FieldEditor, assignments
        from gitea_sync.local.tracker.naming import bug_called

        if not (wanted := assignments(fields or [], unset or [])):
            raise UsageError("there is nothing to set; give FIELD=VALUE or --unset FIELD")
        editor, bugs = FieldEditor(roster, report.warn), [bug_called(roster, bug)]
        edit_each(editor, roster, report, bugs, lambda f: editor.assigned(f.record, f.id, wanted))

    on_the_files("set", common, job, show_edits)
