"""`search`: find the bug that you are about to file again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from gitea_sync.cli import terminal
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.given_text import read_text
from gitea_sync.cli.tracker.frame import Filters, name_the_invalid, on_the_files
from gitea_sync.errors import UsageError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Roster

_SHOWN = 10


@with_flag_groups
def search(
    words: Annotated[
        list[str], Argument(metavar="WORDS...", help="Any text; - reads standard input.")
    ],
    filters: Filters,
    common: Common,
) -> None:
    """Find bugs like a few words, a stack trace or a whole report.

    It looks at open and closed bugs, and shows the ten best unless --limit says otherwise.
    Put -- before words that start with a dash.

    \b
    Example:
      ./run-tests 2>&1 | gitea-sync search -
    """

    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.local.tracker import search as searching
        from gitea_sync.local.tracker.query import Query

        query = " ".join(word for word in words if word != "-")
        query += f"\n{read_text(Path('-'))}" if "-" in words else ""
        if not query.strip():
            raise UsageError("there is nothing to search for; give some words")
        among = Query(roster, report.warn).chosen(filters.where or [], filters.wants_closed(None))
        limit = _SHOWN if filters.limit is None else filters.limit
        name_the_invalid(roster, report, common)
        report.extra["bugs"] = [
            {**roster.described(hit.bug), "snippet": hit.snippet, "score": round(hit.score, 3)}
            for hit in searching.search(roster, query, among, limit)
        ]

    on_the_files("search", common, job, _show)


def _show(report: Report) -> None:
    from gitea_sync.cli.tracker.table import bug_table

    terminal.page(bug_table(report.extra["bugs"]))
    if not report.extra["bugs"] and terminal.columns():
        terminal.say("No bug is like that.")
