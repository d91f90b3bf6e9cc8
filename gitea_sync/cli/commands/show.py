"""`show`: one bug, with its link and its comments."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from gitea_sync.cli import terminal
from gitea_sync.cli.flags import Common, OneBug, with_flag_groups
from gitea_sync.cli.tracker.frame import on_the_files
from gitea_sync.errors import SyncError, UsageError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Bug, Roster


@with_flag_groups
def show(
    bug: OneBug,
    common: Common,
    web: Annotated[bool, Option("--web", help="Open its issue in the browser.")] = False,
) -> None:
    """Show a bug, with its link and its comments.

    \b
    Example:
      gitea-sync show 1740
    """

    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.local.tracker.comments import attachments_of, comments_on
        from gitea_sync.local.tracker.naming import bug_called

        found = bug_called(roster, bug)
        if web:
            _browse(roster, found)
        whole = {
            **roster.described(found),
            "text": roster.text(found),
            "comments": comments_on(roster.folder, found.id),
            "attachments": attachments_of(roster.folder, found.id),
            "closing_commit": roster.closing_commit(found),
        }
        report.extra["bugs"] = [whole]

    def lay_out(report: Report) -> None:
        from gitea_sync.cli.tracker.page import bug_page

        (found,) = report.extra["bugs"]
        terminal.page([[(found["url"], "")]] if web else bug_page(found))

    on_the_files("show", common, job, lay_out)


def _browse(roster: "Roster", bug: "Bug") -> None:
    import webbrowser

    from gitea_sync.core import remedies

    if not bug.issue:
        command = remedies.command("push", bug.id)
        raise UsageError(f"{bug.id} has no issue yet; {command} creates it")
    roster.project.settings.require_server()
    url = roster.url(bug) or ""
    if not (url.startswith(("http://", "https://")) and webbrowser.open(url)):
        raise SyncError(f"cannot open {url} in a browser; set BROWSER")
