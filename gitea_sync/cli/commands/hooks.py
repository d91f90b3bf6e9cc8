"""The commands that git and its hooks run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gitea_sync.cli.boundary import Command, value_of
from gitea_sync.cli.flags import Common
from gitea_sync.cli.terminal import complain, say


def check(
    common: Common,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders to check.")
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the safe repairs.")] = False,
) -> Command:
    """Validate bug files, with no server or token.

    --fix unfolds one-line files. During a merge, rebase or cherry-pick, it instead merges the
    conflicted bug files as the merge driver would, and touches no others.

    Example: gitea-sync check --fix bugs
    """
    from gitea_sync.operations.check import check

    result = check(common.settings(), paths or (), fix=fix, links=common.verbose)
    checked = yield from value_of(result)
    for line in (*result.notes, *(entry.message for entry in result.bugs)):
        say(line, wrap=False)
    say(f"{checked} checked, {len(result.bugs)} with problems.", "bold")


def merge_file(
    common: Common,
    base: Annotated[Path, Argument(metavar="BASE", help="The version that both started from.")],
    ours: Annotated[Path, Argument(metavar="OURS", help="Our version. It gets the result.")],
    theirs: Annotated[Path, Argument(metavar="THEIRS", help="Their version.")],
    path: Annotated[
        Path | None, Argument(metavar="[PATH]", help="Where the file is in the checkout.")
    ] = None,
    marker_size: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="The length of conflict markers.")
    ] = 7,
) -> Command:
    """Merge three versions of a bug file. Git runs this, once `init` has set it up.

    It needs no server or token. It exits 0 if the merge is clean, and 3 if OURS has a conflict.

    Example: gitea-sync merge-file base.md ours.md theirs.md bugs/bug-1.md
    """
    from gitea_sync.operations.merge_file import merge_file

    report = merge_file(common.sources(), base, ours, theirs, path, marker_size)
    yield report
    for entry in report.bugs:
        complain(f"gitea-sync: {entry.message}")
