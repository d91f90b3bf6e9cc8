"""The commands that work on a bug's issue."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli import output, terminal
from gitea_sync.cli.boundary import Command, value_of
from gitea_sync.cli.flags import AllowSecrets, BodyFile, Bugs, Common, OneBug
from gitea_sync.cli.given_text import read_text, users_editor
from gitea_sync.cli.terminal import Line, say
from gitea_sync.core.times import moment

if TYPE_CHECKING:
    from gitea_sync.operations.thread import OnTheIssue
    from gitea_sync.report import Result

_DONE = {"uploaded": "Attached", "saved": "Saved", "present": "Already there:"}


def activity(
    common: Common,
    bugs: Bugs = None,
    since: Annotated[
        str, Option(metavar="WHEN", help="30m, 3h, 2w, today, yesterday, or a date.")
    ] = "1d",
    everything: Annotated[
        bool, Option("-a", "--all", help="Also show what syncing itself wrote.")
    ] = False,
) -> Command:
    """Show who did what on Gitea, newest first.

    It does not matter how many syncs have run since.

    Example: gitea-sync activity --since yesterday
    """
    from gitea_sync.cli.table import fitted, plain
    from gitea_sync.operations.activity import activity

    result = activity(common.settings(), bugs or (), since, everything=everything)
    value = yield from value_of(result)
    events, room, lines = value["events"], terminal.columns(), list[Line]()
    for index, event in enumerate(events):
        bug_id, number, what = event["id"] or "", f"#{event['issue']}", event["what"]
        detail = " ".join(event["detail"].split())
        if room is None:
            lines.append(plain([event["at"], bug_id, number, event["who"], what, detail]))
            continue
        # Events that follow one another on an issue stand under one heading.
        if not index or events[index - 1]["issue"] != event["issue"]:
            prefix = "" if event["title"].startswith(bug_id) else f"{bug_id}: "
            lines.append([(fitted(f"{number} {prefix}{event['title']}", room), "bold")])
        when = f"  {datetime.fromisoformat(event['at']).astimezone():%Y-%m-%d %H:%M}  "
        colon = ":" if what == "commented" else ""
        by = " by commit" if event["commit"] and what != "committed" else ""
        words = f"{event['who']} {what}{colon}{by} {'' if what == 'opened' else detail}"
        colour = "dim" if event["synced"] else ""
        lines.append([(when, "dim"), (fitted(words, room - len(when)), colour)])
    terminal.page(lines)
    if room and not events:
        say(f"Nobody has done anything on Gitea since {moment(value['since'])}.")


def comment(
    bug: OneBug,
    common: Common,
    message: Annotated[
        str | None, Option("-m", "--message", metavar="TEXT", help="The comment.")
    ] = None,
    body_file: BodyFile = None,
    attach: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Attach this file. It may be repeated.")
    ] = None,
    allow_secrets: AllowSecrets = False,
) -> Command:
    """Post a comment on a bug's issue, now.

    With no text given, your editor opens. A text that cannot be posted is kept.

    Example: gitea-sync comment bug-12 -m "It happens on 2.1 too." --attach crash.log
    """
    from gitea_sync.operations.thread import comment

    texts = [] if message is None else [message]
    texts += [read_text(body_file)] if body_file else []
    sources, files, editor = common.sources(), attach or (), users_editor()
    yield from _shown(
        comment(sources, bug, texts, files, allow_secrets=allow_secrets, editor=editor)
    )


def attach(
    bug: OneBug,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The files to upload.")],
    common: Common,
    allow_secrets: AllowSecrets = False,
) -> Command:
    """Attach files to a bug's issue.

    A file that the issue already has, with the same name and content, is not sent again.

    Example: gitea-sync attach bug-12 crash.log shot.png
    """
    from gitea_sync.operations.thread import attach

    yield from _shown(attach(common.settings(), bug, files, allow_secrets=allow_secrets))


def download(
    bug: OneBug,
    to: Annotated[Path, Option("--to", metavar="DIR", help="The folder to save them in.")],
    common: Common,
    max_size: Annotated[
        int, Option(metavar="MB", min=0, help="Leave out files larger than this.")
    ] = 100,
) -> Command:
    """Save the attachments of a bug's issue and its comments.

    Nothing is overwritten: a second file of one name gets a number.

    Example: gitea-sync download bug-12 --to /tmp/bug-12
    """
    from gitea_sync.operations.thread import download

    yield from _shown(download(common.settings(), bug, to, max_size, common.watcher))


def _shown(result: "Result[OnTheIssue]") -> Command:
    value = yield from value_of(result)
    if "comment" in value:
        say(f"Commented on {value['id']}: {value['comment']['url']}", "green", wrap=False)
    for one in value["attachments"]:
        where = "" if result.command == "download" else f"  {one['url']}"
        say(f"{_DONE[str(one['action'])]} {one['path']} ({one['size']:,} bytes){where}", wrap=False)
    output.show_notes(result)
