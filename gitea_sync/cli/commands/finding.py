"""The commands that read bugs from the files."""

import webbrowser
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gitea_sync.cli import completion, terminal
from gitea_sync.cli.boundary import Command, value_of
from gitea_sync.cli.completion import field_option, section_option
from gitea_sync.cli.flags import Common, OneBug
from gitea_sync.cli.given_text import read_text
from gitea_sync.cli.terminal import say

Limit = Annotated[int | None, Option(metavar="N", min=0, help="At most N bugs.")]
Files = Annotated[
    list[str] | None,
    Option("--file", metavar="PATH", help="Only bugs about this file, folder or glob."),
]


@dataclass(frozen=True)
class FilterFlags:
    closed: Annotated[bool, Option("--closed", help="Only closed bugs.")] = False
    open: Annotated[bool, Option("--open", help="Only open bugs.")] = False
    all: Annotated[bool, Option("-a", "--all", help="Open and closed bugs.")] = False
    where: Annotated[
        list[str] | None,
        Option(
            "-w",
            "--where",
            metavar="FIELD=VALUE",
            help="Only bugs with this value; also !=, >, >=, <, <=, ~ (contains) and a|b. "
            "It may be repeated.",
            autocompletion=completion.conditions,
        ),
    ] = None


def list_(
    flags: FilterFlags,
    common: Common,
    sort: Annotated[str | None, field_option("Order by this field; -FIELD descends.")] = None,
    count_by: Annotated[str | None, field_option("Count the bugs by value.")] = None,
    limit: Limit = None,
    files: Files = None,
    diff: Annotated[
        str | None, Option(metavar="REV", help="Only bugs about files changed since REV.")
    ] = None,
    ready: Annotated[bool, Option("--ready", help="Only bugs with no open blocker.")] = False,
    columns: Annotated[str | None, field_option("Show these fields.", "A,B")] = None,
) -> Command:
    """List the open bugs, from the files alone.

    Example: gitea-sync list --where component=scheduler --sort -occurrences
    """
    from gitea_sync.cli import table
    from gitea_sync.operations.finding import Filters, list_bugs

    filters = Filters(**vars(flags), limit=limit, files=files, diff=diff)
    result = list_bugs(common.settings(), filters, sort or "", count_by, columns or "", ready=ready)
    table.show_listing(result, (yield from value_of(result)))


def show(
    bug: OneBug,
    common: Common,
    web: Annotated[bool, Option("--web", help="Open its issue in the browser.")] = False,
    section: Annotated[str | None, section_option("Print only this section.")] = None,
) -> Command:
    """Show a bug, with its link and its comments.

    Example: gitea-sync show 1740
    """
    from gitea_sync.cli.page import bug_page, markdown
    from gitea_sync.operations.finding import show

    browse = webbrowser.open if web else None
    (found,) = yield from value_of(show(common.settings(), bug, section, browse))
    if web:
        say(found["url"] or "", wrap=False)
    else:
        terminal.page(bug_page(found) if section is None else markdown(found["text"]))


def search(
    words: Annotated[
        list[str], Argument(metavar="WORDS...", help="Any text; - reads standard input.")
    ],
    flags: FilterFlags,
    common: Common,
    limit: Limit = None,
    files: Files = None,
) -> Command:
    """Find bugs like a few words, a stack trace or a whole report.

    It looks at open and closed bugs, and shows the ten best unless --limit says otherwise.
    Put -- before words that start with a dash.

    Example: ./run-tests 2>&1 | gitea-sync search -
    """
    from gitea_sync.cli import table
    from gitea_sync.operations.finding import Filters, search

    text = " ".join(word for word in words if word != "-")
    text += f"\n{read_text(Path('-'), lossy=True)}" if "-" in words else ""
    filters = Filters(**vars(flags), limit=limit, files=files)
    hits = yield from value_of(search(common.settings(), text, filters, common.watcher.progress))
    terminal.page(table.bug_table(hits))
    if not hits and terminal.columns():
        say("No bug is like that.")


def report(
    common: Common,
    revisions: Annotated[
        str, Argument(metavar="[REV..REV]", help="A release's commits.", show_default=False)
    ] = "",
    since: Annotated[
        str | None, Option(metavar="WHEN", help="1w by default; 3d, yesterday, or a date.")
    ] = None,
) -> Command:
    """Write a weekly note or a release's fixed bugs, in Markdown.

    Example: gitea-sync report v1.2..v1.3 > notes.md
    """
    from gitea_sync.cli.report import report_lines
    from gitea_sync.operations.report import report

    summary = yield from value_of(report(common.settings(), revisions, since))
    lines = report_lines(summary, is_for_pasting=terminal.columns() is None)
    terminal.page([(line, "bold" if line.startswith("#") else "")] for line in lines)
