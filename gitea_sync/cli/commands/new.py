"""`new`: file a bug under the next free id."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli import completion, terminal
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.given_text import read_text
from gitea_sync.cli.tracker.frame import on_the_files
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile
    from gitea_sync.local.tracker.filing import Filing
    from gitea_sync.local.tracker.roster import Roster

_ALIKE_SHOWN = 3
_ALIKE_FROM = 0.2
"""The least score, out of 1, at which a bug is named as looking alike."""


@with_flag_groups
def new(
    title: Annotated[str, Argument(metavar="TITLE", help="The title, in quotes.")],
    common: Common,
    fields: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="FIELD=VALUE",
            help="Give a field a value. It may be repeated.",
            autocompletion=completion.assignments,
        ),
    ] = None,
    body_file: Annotated[
        Path | None, Option(metavar="FILE", help="Take the text from FILE; - is standard input.")
    ] = None,
    edit: Annotated[bool, Option("-e", "--edit", help="Open it in your editor first.")] = False,
) -> None:
    """File a bug under the next free id, and name similar ones.

    \b
    Example:
      gitea-sync new "prune hangs on a stale lease" --set severity=hang
    """

    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.local.tracker.editing import assignments
        from gitea_sync.local.tracker.filing import Filing
        from gitea_sync.local.tracker.search import search

        text = read_text(body_file) if body_file else None
        filing = Filing(roster, title, text, assignments(fields or []), report.warn)
        file = _edited(filing) if edit else filing.save()
        bug = roster.reread(file.name)
        report.extra["bugs"] = [roster.described(bug)]
        # The template's own words would make every new bug look like every other.
        query = f"{bug.short_title}\n{file.record.text if edit else text or ''}"
        report.extra["similar"] = [
            {**roster.described(hit.bug), "snippet": hit.snippet, "score": round(hit.score, 3)}
            for hit in search(roster, query, roster.bugs, _ALIKE_SHOWN, literally=False)
            if hit.score >= _ALIKE_FROM
        ]

    on_the_files("new", common, job, _show)


def _edited(filing: "Filing") -> "BugFile":
    from gitea_sync.cli.editor import edit_text
    from gitea_sync.errors import UsageError
    from gitea_sync.files import bugfile

    draft = filing.draft()
    saved: list[BugFile] = []

    def take(text: str) -> None:
        if not text.strip():
            raise UsageError("the file was left empty, so no bug was filed")
        saved.append(filing.save(bugfile.read(draft.name, draft.encoding.encode(text))))

    edit_text(draft.name.rpartition("/")[2], draft.source, take)
    return saved[0]


def _show(report: Report) -> None:
    from gitea_sync.cli.tracker.table import bug_table

    (bug,) = report.extra["bugs"]
    terminal.say(f"Filed {bug['id']} as {bug['path']}", "green", wrap=False)
    if similar := report.extra.get("similar"):
        terminal.say("These look alike:", "yellow")
        terminal.page(bug_table(similar))
