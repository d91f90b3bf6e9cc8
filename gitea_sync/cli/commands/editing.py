"""The commands that file bugs and change them."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli import completion, terminal
from gitea_sync.cli.boundary import Command, value_of
from gitea_sync.cli.commands.finding import FilterFlags
from gitea_sync.cli.completion import field_option, section_option
from gitea_sync.cli.flags import BodyFile, Common, DryRun, OneBug, SomeBugs, Yes, bug_argument
from gitea_sync.cli.given_text import read_text, users_editor
from gitea_sync.cli.terminal import say
from gitea_sync.errors import UsageError
from gitea_sync.operations.inputs import required
from gitea_sync.report import Result
from gitea_sync.sync.options import Watcher

if TYPE_CHECKING:
    from gitea_sync.operations.editing import Edited

_DRY_RUN = "Dry run: nothing was written."
_Status = Annotated[
    str | None,
    Option("--as", metavar="STATUS", help="The status.", autocompletion=completion.statuses),
]
_Note = Annotated[str | None, Option(metavar="TEXT", help="Why; it is the status_note.")]


def new(
    common: Common,
    title: Annotated[
        str | None, Argument(metavar="[TITLE]", help="In quotes. A draft may give it instead.")
    ] = None,
    fields: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="FIELD=VALUE",
            help="Give a field or a section its value. It may be repeated.",
            autocompletion=completion.assignments,
        ),
    ] = None,
    body_file: BodyFile = None,
    edit: Annotated[bool, Option("-e", "--edit", help="Open it in your editor first.")] = False,
) -> Command:
    """File a bug under the next free id, and name similar ones.

    Example: gitea-sync new "prune hangs on a stale lease" --set severity=hang
    """
    from gitea_sync.cli.table import bug_table
    from gitea_sync.operations.editing import new

    text = read_text(body_file) if body_file else ""
    editor = required(users_editor()) if edit else None
    progress = (Watcher() if edit else common.watcher).progress  # A bar would draw over an editor.
    result = new(common.settings(), title or "", fields or (), text, editor, progress)
    value = yield from value_of(result)
    (bug,) = value["bugs"]
    say(f"Filed {bug['id']} as {bug['path']}", "green", wrap=False)
    if value["similar"]:
        say("These look alike:", "yellow")
        terminal.page(bug_table(value["similar"]))


def set_(
    flags: FilterFlags,
    common: Common,
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="BUG [FIELD=VALUE]...",
            help="Also FIELD+=WORD and FIELD-=WORD for a list, and NAME=TEXT and NAME+=TEXT for a "
            "section. With --where there is no BUG.",
            autocompletion=completion.bug_and_assignments,
            show_default=False,
        ),
    ] = None,
    unset: Annotated[list[str] | None, field_option("Remove this field.")] = None,
    section: Annotated[str | None, section_option("The section for --body-file.")] = None,
    body_file: BodyFile = None,
    append: Annotated[bool, Option("--append", help="Add to that section.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> Command:
    """Change a bug's fields or sections, or those of many bugs.

    Example: gitea-sync set 1740 severity=crash "Root cause=The lease is freed twice."
      gitea-sync set --where component=sched component=scheduler
    """
    from gitea_sync.operations.editing import set_fields
    from gitea_sync.operations.finding import Filters

    fields = [*(words or ())]
    if bool(flags.where) == bool(fields and "=" not in fields[0]):
        raise UsageError("give either a BUG or --where, and then FIELD=VALUE")
    if (section is None) != (body_file is None) or (append and not body_file):
        raise UsageError("--section NAME and --body-file FILE go together, and --append with both")
    which = Filters(**vars(flags)) if flags.where else fields.pop(0)
    text = (section or "", "+=" if append else "=", read_text(body_file)) if body_file else None
    settings, confirm = common.settings(), (lambda cause: True) if yes else common.watcher.confirm
    result = set_fields(settings, which, fields, unset or (), text, confirm, dry_run=dry_run)
    yield from _edits(result)


def close(
    bugs: SomeBugs,
    common: Common,
    duplicate_of: Annotated[
        str | None,
        Option(metavar="BUG", help="The bug that they repeat.", autocompletion=completion.bug_ids),
    ] = None,
    status: _Status = None,
    note: _Note = None,
    merge: Annotated[
        bool, Option("--merge", help="Add their sightings, files and tags to that bug.")
    ] = False,
) -> Command:
    """Close bugs in their files, with the folder's own word for it.

    Example: gitea-sync close 1885 --duplicate-of 1740
    """
    from gitea_sync.operations.editing import close_or_reopen

    settings = common.settings()
    result = close_or_reopen(settings, bugs, True, status, note, duplicate_of, merge=merge)
    yield from _edits(result)


def reopen(bugs: SomeBugs, common: Common, status: _Status = None, note: _Note = None) -> Command:
    """Reopen bugs in their files, with the folder's own word for it.

    Example: gitea-sync reopen 1740 --note "back in 2.4"
    """
    from gitea_sync.operations.editing import close_or_reopen

    yield from _edits(close_or_reopen(common.settings(), bugs, False, status, note))


def seen(
    bug: OneBug,
    common: Common,
    reopen: Annotated[bool, Option("--reopen", help="Reopen it if it is closed.")] = False,
    note: Annotated[str | None, Option(metavar="TEXT", help="A line for the bug's text.")] = None,
    at: Annotated[str, Option(metavar="REV", help="The commit that was run.")] = "HEAD",
) -> Command:
    """Note that a bug has happened again.

    It raises occurrences and sets last_seen.

    Example: gitea-sync seen 1740
    """
    from gitea_sync.operations.editing import seen

    yield from _edits(seen(common.settings(), bug, note or "", at, reopen=reopen))


def _edits(result: "Result[list[Edited]]") -> Command:
    from gitea_sync.local.tracker.values import words_in

    bugs = yield from value_of(result)
    for bug in bugs:
        values = {**bug["fields"], "title": bug["title"]}
        changes = [
            f"{name}={', '.join(words_in(values[name]))}" if name in values else f"no {name}"
            for name in bug["changes"]
            if name != "text"
        ]
        changes += (f"new text under {name}" for name in bug["sections"])
        unchanged = f"nothing to change; it is {bug['status'] or 'open'}"
        say(f"{bug['id']}: {'; '.join(changes) or unchanged}")
    if not bugs:
        say("No bug matches.")
    for note in result.notes + [_DRY_RUN] * result.dry_run:
        say(note)


def renumber(
    old: Annotated[str, bug_argument("OLD", "The bug.")],
    common: Common,
    new: Annotated[
        str | None, Argument(metavar="[NEW]", help="The new id; else the next free one.")
    ] = None,
    dry_run: DryRun = False,
) -> Command:
    """Give a bug another id, wherever the folder mentions it.

    Its issue stays linked. All the files change, or none does.

    Example: gitea-sync renumber bug-1885 --dry-run
    """
    from gitea_sync.operations.editing import renumber

    value = yield from value_of(renumber(common.settings(), old, new, dry_run=dry_run))
    (bug,) = value["bugs"]
    say(f"{bug['was']} {'would become' if dry_run else 'is now'} {bug['id']}:", "bold")
    for file in value["files"]:
        moved = f"{file['was']} -> " if file["was"] != file["path"] else ""
        say(moved + file["path"], indent=2, wrap=False)
    if dry_run:
        say(_DRY_RUN)
